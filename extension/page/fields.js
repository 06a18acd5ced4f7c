/** Prepares, sets and reads back form controls and editors. */
const Fields = (() => {
  /** The field that took the text, which is not the target if that was remounted. @type {Element | null} */
  let typedInto = null;
  /** What it held before. */
  let formerText = "";

  /** @param {Element | null} element @returns {element is HTMLElement} */
  const takesText = (element) =>
    element instanceof HTMLElement && (Records.isTextField(element) || element.isContentEditable);

  /** @param {Element} element */
  function focus(element) {
    if (Tree.focused() !== element && (element instanceof HTMLElement || element instanceof SVGElement))
      element.focus();
  }

  /** @param {HTMLElement} field @param {string} [expected] Once the editor has drawn this, there is no more to ask. */
  async function textOf(field, expected) {
    if (Records.isTextField(field)) return field.value;
    const drawn = Editors.drawnText(field);
    return drawn === expected || !Editors.mayHideText(field) ? drawn : Editors.wholeText(field);
  }

  /** Focuses a field and selects its text, so that typing replaces it. @param {Element} target */
  async function prepare(target) {
    focus(target);
    await Tree.nextFrame();
    let field = Tree.focused();
    if (!target.isConnected && !takesText(field)) {
      field =
        Inventory.select("input, textarea, [contenteditable]").find((other) => !Inventory.has(other)) ?? null;
      if (field) focus(field);
    }
    // Focus that went to some other field that was already there is no remount.
    if (!takesText(field) || (field !== target && Inventory.has(field) && Tree.isVisible(target))) {
      throw new PageFault("unavailable", "The field would not take the focus. Click it first, then type.");
    }
    if (Secrets.holdsOne(target)) Secrets.mark(field);
    typedInto = field;
    formerText = await textOf(field);
    if (Records.isTextField(field)) field.select();
    else getSelection()?.selectAllChildren(field);
    return { rich: !Records.isTextField(field), empty: !Records.shownValue(field) };
  }

  /** @param {string} text */
  const paste = (text) => !!typedInto && Editors.paste(typedInto, text);

  /** @param {string} typed Compared here, because a password's value must not leave. */
  async function readBack(typed) {
    const field = typedInto?.isConnected ? typedInto : Tree.focused();
    if (!takesText(field)) return null;
    if (typedInto && Secrets.holdsOne(typedInto)) Secrets.mark(field);
    const expected = field.isContentEditable ? Editors.plain(typed) : typed;
    const text = await textOf(field, expected);
    const isSecret = Secrets.holdsOne(field);
    const value = isSecret ? Records.shownValue(field) : text;
    return { value, matches: text === expected, unchanged: isSecret ? !text : text === formerText };
  }

  /** @param {Element} field */
  function announce(field) {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** @param {HTMLSelectElement} select @param {Element[]} chosen */
  function choose(select, chosen) {
    focus(select);
    for (const option of select.options) option.selected = chosen.includes(option);
    announce(select);
  }

  /** @param {HTMLInputElement} input @param {string} value */
  function setValue(input, value) {
    focus(input);
    input.value = value;
    announce(input);
  }

  /** What the browser would make of a value, tried on a copy. @param {HTMLInputElement} input @param {string} value */
  function tryValue(input, value) {
    const copy = document.createElement("input");
    for (const name of ["type", "min", "max", "step"]) {
      const setting = input.getAttribute(name);
      if (setting !== null) copy.setAttribute(name, setting);
    }
    copy.value = value;
    return { value: copy.value, problem: copy.validationMessage };
  }

  /** DataTransfer needs no file access. @param {Element} target A file input or a drop zone. @param {Upload[]} files */
  function giveFiles(target, files) {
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

  return { focus, prepare, paste, readBack, choose, setValue, tryValue, giveFiles };
})();
