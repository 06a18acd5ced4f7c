/** Says what the real mouse and keyboard have done here, so that none of it is taken on trust. */
const Witness = (() => {
  const LIFETIME = 90_000;
  const MODIFIER = /^(Shift|Control|Alt|Meta)$/;

  let listening = new AbortController();
  /** @type {MouseEvent | null} */
  let move = null;
  /** Clicks and keystrokes that have ended. */
  let releases = 0;

  /** @param {Event} event */
  function note(event) {
    if (!event.isTrusted) return;
    if (event.type === "mousemove") move = /** @type {MouseEvent} */ (event);
    else if (event.type === "mouseout") move = Reflect.get(event, "relatedTarget") ? move : null;
    else if (!(event instanceof KeyboardEvent && MODIFIER.test(event.key))) releases++;
  }

  /** @param {Element} target @param {Element | null} element */
  function isWithin(target, element) {
    const surfaces = Aim.surfacesOf(target === document.body ? document.documentElement : target);
    return Tree.lineage(element).some((link) => surfaces.includes(link));
  }

  return {
    startWitness() {
      listening.abort();
      listening = new AbortController();
      [move, releases] = [null, 0];
      const signal = AbortSignal.any([listening.signal, AbortSignal.timeout(LIFETIME)]);
      for (const type of ["mousemove", "mouseout", "mouseup", "contextmenu", "keyup"])
        addEventListener(type, note, { capture: true, passive: true, signal });
    },
    stopWitness: () => listening.abort(),
    witnessed: () => ({
      releases,
      move: move && { x: move.clientX, y: move.clientY, screenX: move.screenX, screenY: move.screenY },
    }),
    /** @param {OnNode} target */
    hasPointer: ({ node }) =>
      !!move && isWithin(Inventory.elementOf(node), Tree.at({ x: move.clientX, y: move.clientY })),
    /** @param {OnNode} target */
    hasKeyboard: ({ node }) => document.hasFocus() && isWithin(Inventory.elementOf(node), Tree.focused()),
  };
})();
