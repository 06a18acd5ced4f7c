/** Sees the browser refuse to send a form. Its bubble is no part of the page, so no diff shows it. */
const Validation = (() => {
  /** Each field found invalid, and whether by the browser rather than by a script. @type {Map<HTMLInputElement, boolean>} */
  const found = new Map();
  /** Whether the last input was a press, which may submit, rather than typing. */
  let isPress = false;

  /** @param {Event} event */
  function noteInvalid(event) {
    const field = /** @type {HTMLInputElement} */ (event.target);
    if (!event.isTrusted || !isPress) return;
    // Microtasks run between an event's listeners only if no script has fired it.
    queueMicrotask(() => found.set(field, !!found.get(field) || !!event.eventPhase));
  }

  /** @param {AbortSignal} signal */
  function watch(signal) {
    found.clear();
    isPress = false;
    const options = { capture: true, passive: true, signal };
    const forget = () => found.clear();
    /** @param {Event} event */
    function noteInput(event) {
      isPress = event.type === "click" || (event instanceof KeyboardEvent && event.key === "Enter");
      // These events do not leave a shadow root.
      const pressed = event instanceof MouseEvent ? Tree.at({ x: event.clientX, y: event.clientY }) : null;
      for (const element of isPress ? [...Tree.lineage(pressed), ...Tree.lineage(Tree.focused())] : []) {
        element.getRootNode().addEventListener("invalid", noteInvalid, options);
        element.getRootNode().addEventListener("submit", forget, options);
      }
    }
    for (const type of ["click", "keydown", "input"]) addEventListener(type, noteInput, options);
  }

  /** The fields that kept a form from being sent. A script's check counts if Chrome went on to point one out. */
  function report() {
    const isShown = [...found].some(([field, isBrowsers]) => isBrowsers || field.matches(":focus"));
    const fields = isShown ? [...found.keys()].filter((field) => field.matches(":invalid")) : [];
    const firstOfEach = fields.filter(
      (field) => field.type !== "radio" || field === fields.find(({ name }) => name === field.name),
    );
    return firstOfEach
      .filter(Inventory.has)
      .map((field) => ({ node: Inventory.idOf(field), message: field.validationMessage ?? "" }));
  }

  return { watch, report };
})();
