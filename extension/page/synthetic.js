/** Input as DOM events, for when the debugger is unavailable. Pages can tell these from real input. */
const Synthetic = (() => {
  /** @type {Record<string, string>} */
  const EDITS = { Backspace: "delete", Delete: "forwardDelete" };
  /** @type {Record<string, [string, string]>} */
  const CARET_MOVES = {
    ArrowLeft: ["left", "character"],
    ArrowRight: ["right", "character"],
    Home: ["backward", "lineboundary"],
    End: ["forward", "lineboundary"],
  };

  /** @param {number} bits Alt 1, Control 2, Meta 4, Shift 8. */
  const common = (bits) => ({
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    altKey: !!(bits & 1),
    ctrlKey: !!(bits & 2),
    metaKey: !!(bits & 4),
    shiftKey: !!(bits & 8),
  });

  /** @param {Element} element @param {string[]} types @param {MouseEventInit} init */
  function point(element, types, init) {
    const { x, y } = Aim.reach(element).point ?? { x: 0, y: 0 };
    for (const type of types) {
      const Kind = /^pointer|^click$/.test(type) ? PointerEvent : MouseEvent;
      element.dispatchEvent(new Kind(type, { ...init, clientX: x, clientY: y }));
    }
  }

  /** @param {Element} element */
  const hover = (element) =>
    point(element, ["pointerover", "mouseover", "mouseenter", "mousemove"], common(0));

  /** @param {Element} element @param {{button: string, count: number, modifiers: number}} gesture */
  function click(element, { button, count, modifiers }) {
    const init = { ...common(modifiers), button: button === "right" ? 2 : 0 };
    hover(element);
    for (let detail = 1; detail <= count; detail++) {
      point(element, ["pointerdown", "mousedown"], { ...init, detail });
      Fields.focus(element);
      point(element, ["pointerup", "mouseup", init.button ? "contextmenu" : "click"], { ...init, detail });
    }
    if (count === 2) point(element, ["dblclick"], { ...init, detail: 2 });
  }

  /** Tab order, as far as it follows the document's. @param {Element} element @param {number} step */
  function moveFocus(element, step) {
    const stops = Inventory.select("*").filter(
      (stop) =>
        stop === element ||
        (Reflect.get(stop, "tabIndex") >= 0 &&
          Tree.isVisible(stop) &&
          !stop.matches(":disabled, a:not([href])")),
    );
    Fields.focus(stops[stops.indexOf(element) + step] ?? element);
  }

  /** What the browser would do in a text field. @param {Element} field @param {Protocol.Stroke} stroke */
  function edit(field, { key, modifiers, text, commands }) {
    const command = EDITS[key] ?? commands[0];
    if (command) document.execCommand(command);
    else if (key in CARET_MOVES)
      getSelection()?.modify(modifiers & 8 ? "extend" : "move", ...CARET_MOVES[key]);
    else if (key === "Enter" && field instanceof HTMLInputElement) submitFrom(field);
    else if (text) insert({ text: key === "Enter" ? "\n" : text });
  }

  /** Enter presses the form's first submit button, if it has one. @param {HTMLInputElement} field */
  function submitFrom({ form }) {
    const controls = /** @type {HTMLInputElement[]} */ (Inventory.select("button, input"));
    const button = controls.find((control) => control.form === form && /^(submit|image)$/.test(control.type));
    if (form && button) button.click();
    else form?.requestSubmit();
  }

  /** @param {Element} target @param {{stroke: Protocol.Stroke}} request */
  function press(target, { stroke }) {
    const element = Surfaces.inputOf(target) ?? target;
    const { key, code, keyCode, modifiers } = stroke;
    const init = { ...common(modifiers), key, code, keyCode };
    Fields.focus(element);
    if (element.dispatchEvent(new KeyboardEvent("keydown", init))) {
      if (key === "Tab") moveFocus(element, modifiers & 8 ? -1 : 1);
      else if (Records.isTextField(element) || Roles.isEditingHost(element)) edit(element, stroke);
      else if ((key === "Enter" || key === " ") && element instanceof HTMLElement) element.click();
    }
    element.dispatchEvent(new KeyboardEvent("keyup", init));
  }

  /** @param {{text: string}} request */
  const insert = ({ text }) => document.execCommand(text ? "insertText" : "delete", false, text);

  return { hover, click, press, insert };
})();
