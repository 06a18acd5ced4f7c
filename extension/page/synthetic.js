/** Input as DOM events, for when the debugger is unavailable. Pages can tell these from real input. */
const Synthetic = (() => {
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

  /** @param {Element} element @param {Stroke} stroke */
  function press(element, { key, code, keyCode, modifiers, text }) {
    const init = { ...common(modifiers), key, code, keyCode };
    Fields.focus(element);
    if (element.dispatchEvent(new KeyboardEvent("keydown", init))) {
      const takesText = Records.isTextField(element) || Roles.isEditingHost(element);
      if (key === "Enter" && element instanceof HTMLInputElement && takesText) element.form?.requestSubmit();
      else if (text && takesText) insert(key === "Enter" ? "\n" : text);
      else if ((key === "Enter" || key === " ") && element instanceof HTMLElement) element.click();
    }
    element.dispatchEvent(new KeyboardEvent("keyup", init));
  }

  /** @param {string} text */
  const insert = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

  return { hover, click, press, insert };
})();
