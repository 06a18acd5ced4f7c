/** Focuses and sets form controls. */
const Fields = (() => {
  /** @param {Element} target */
  function focus(target) {
    const element = Surfaces.inputOf(target) ?? target;
    if (Tree.focused() !== element && (element instanceof HTMLElement || element instanceof SVGElement))
      element.focus({ preventScroll: element !== target });
  }

  /** @param {Element} field */
  function announce(field) {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** @param {HTMLSelectElement} select @param {{options: number[]}} request */
  function choose(select, { options }) {
    const chosen = options.map(Inventory.elementOf);
    focus(select);
    for (const option of select.options) option.selected = chosen.includes(option);
    announce(select);
  }

  /** @param {HTMLInputElement} input @param {{value: string}} request */
  function setValue(input, { value }) {
    focus(input);
    // A slider that is drawn around its input may hand the value on only as its thumb is let go.
    if (input.type === "range") touch(input, "pointerdown");
    input.value = value;
    announce(input);
    if (input.type === "range") touch(input, "pointerup");
  }

  /** @param {Element} element @param {"pointerdown" | "pointerup"} type */
  function touch(element, type) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const pointer = {
      pointerId: 1,
      pointerType: "mouse",
      isPrimary: true,
      buttons: +(type === "pointerdown"),
    };
    const place = { clientX: x + width / 2, clientY: y + height / 2 };
    element.dispatchEvent(new PointerEvent(type, { ...pointer, ...place, bubbles: true, composed: true }));
  }

  /** What the browser would make of a value, tried on a copy. @param {HTMLInputElement} input @param {Protocol.TryValue} request */
  function tryValue(input, { value }) {
    const copy = document.createElement("input");
    for (const name of ["type", "min", "max", "step", "value"]) {
      const setting = input.getAttribute(name);
      if (setting !== null) copy.setAttribute(name, setting);
    }
    copy.value = value;
    return { value: copy.value, problem: copy.validationMessage };
  }

  /** DataTransfer needs no file access. @param {Element} target A file input or a drop zone. @param {{files: Protocol.FilePayload[]}} request */
  function giveFiles(target, { files }) {
    const dataTransfer = new DataTransfer();
    for (const { name, type, data } of files) {
      // Uint8Array.from would take many seconds over a large file.
      const letters = atob(data);
      const bytes = new Uint8Array(letters.length);
      for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
      dataTransfer.items.add(new File([bytes], name, { type }));
    }
    if (target instanceof HTMLInputElement) {
      target.files = dataTransfer.files;
      announce(target);
      return;
    }
    for (const type of ["dragenter", "dragover", "drop"]) {
      target.dispatchEvent(
        new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true, composed: true }),
      );
    }
  }

  return { focus, choose, setValue, tryValue, giveFiles };
})();
