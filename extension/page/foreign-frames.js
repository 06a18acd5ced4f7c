/**
 * Chrome allows no debugger in a tab that shows another extension's frame, such as a password manager's
 * menu. So those are blanked while an agent works, and come back as soon as the person uses the page.
 */
const ForeignFrames = (() => {
  const [ARRIVAL_MS, RETURNING_MS] = [1000, 5000];

  /** @type {Set<HTMLIFrameElement>} */
  const blanked = new Set();

  /** A manager hides its menu in closed shadow roots. @param {ParentNode} root @returns {HTMLIFrameElement[]} */
  const framesIn = (root) =>
    [...root.querySelectorAll("*")].flatMap((element) => {
      const shadow = Tree.shadowOf(element);
      return shadow ? framesIn(shadow) : element instanceof HTMLIFrameElement ? element : [];
    });

  /** @param {HTMLIFrameElement} frame */
  const isForeign = (frame) => /^(chrome-)?extension:/.test(frame.src);

  /** @param {HTMLIFrameElement} frame */
  const empty = (frame) =>
    new Promise((resolve) => {
      frame.addEventListener("load", resolve, { once: true });
      setTimeout(resolve, ARRIVAL_MS);
      blanked.add(frame);
      frame.srcdoc = "";
    });

  /** @param {Event} event */
  const restoreForPerson = (event) => event.isTrusted && !Causes.isActing() && restore();

  /** The page gets the focus back with the debugger. A manager that heard of that would show its menu again. */
  function muteReturningFocus() {
    const [field, listening] = [Tree.focused(), new AbortController()];
    /** @param {FocusEvent} event */
    function mute(event) {
      if (!event.relatedTarget && Tree.focused() === field) event.stopImmediatePropagation();
      if (event.type === "focusin") listening.abort();
    }
    const signal = AbortSignal.any([listening.signal, AbortSignal.timeout(RETURNING_MS)]);
    addEventListener("focus", mute, { capture: true, signal });
    addEventListener("focusin", mute, { capture: true, signal });
  }

  /** Returns whether there were any. */
  async function blank() {
    muteReturningFocus();
    const foreign = framesIn(document).filter(isForeign);
    for (const type of foreign.length ? ["pointerdown", "keydown"] : [])
      addEventListener(type, restoreForPerson, { capture: true, passive: true });
    await Promise.all(foreign.map(empty));
    return foreign.length > 0;
  }

  function restore() {
    for (const frame of blanked) frame.removeAttribute("srcdoc");
    blanked.clear();
  }

  return { blank, restore };
})();
