/**
 * Finds what a page adds out of sight with no style that says so: off the screen, or in a box of no size.
 * It takes a layout to tell, so only the first few new elements are measured, and again until they show.
 */
const Concealment = (() => {
  const MAX_NEW = 20;
  const MAX_KEPT = 100;
  const MAX_PARTS = 200;
  /** Nearer than this to the left of its place, it may be in a box that is scrolled. */
  const FAR = 5000;

  /** @type {Set<Element>} */
  const concealed = new Set();

  /** @param {Element} element */
  function isOutOfSight(element) {
    // These are put off the screen so that only a screen reader says them.
    if (element.matches("[aria-live], [role~=alert], [role~=status]")) return false;
    const { position, overflowX, overflowY } = getComputedStyle(element);
    const clips = overflowX !== "visible" && overflowY !== "visible";
    if (!clips && position !== "fixed" && position !== "absolute") return false;
    const box = element.getBoundingClientRect();
    const isEmpty = !box.width || !box.height;
    const isOffScreen =
      Math.min(box.right, box.bottom) <= 0 || box.left >= innerWidth || box.top >= innerHeight;
    const isAway =
      position === "fixed" ? isOffScreen && !isEmpty : position === "absolute" && box.right < -FAR;
    if (!isAway && !(clips && isEmpty)) return false;
    // A part that is positioned by itself can show all the same.
    const parts = element.querySelectorAll("*");
    const escapes = position === "static" ? /fixed|absolute/ : /fixed/;
    return (
      parts.length <= MAX_PARTS && ![...parts].some((part) => escapes.test(getComputedStyle(part).position))
    );
  }

  /** Whether a live region, or the box around it, is drawn as a speck. @param {Element} region */
  const isOnlySpoken = (region) =>
    [region, region.parentElement].some((box) => {
      const style = box && getComputedStyle(box);
      const isClipped = style && /absolute|fixed/.test(style.position) && style.overflow !== "visible";
      return isClipped && style.width === "1px" && style.height === "1px";
    });

  /** Also has those described again that have come into sight. @param {Pending} pending */
  function measure(pending) {
    for (const element of concealed) {
      if (element.isConnected && (!element.checkVisibility() || isOutOfSight(element))) continue;
      concealed.delete(element);
      pending.elements.add(element);
    }
    for (const added of pending.subtrees.values().take(MAX_NEW)) {
      if (!added.isConnected || Inventory.has(added) || concealed.size >= MAX_KEPT) continue;
      const box = [added, ...(added.childElementCount === 1 ? added.children : [])].find(isOutOfSight);
      if (box?.checkVisibility()) concealed.add(box);
    }
  }

  /** @param {Element} element */
  const has = (element) => concealed.has(element);

  return { measure, has, isOnlySpoken };
})();
