/** One drag, as a hand does it. It serves both kinds: a page that follows the pointer, and HTML5 drag and drop. */
import { Fault } from "../fault.js";
import { ask } from "../pages/content-scripts.js";
import { inTab, mouse, paint } from "./pointer.js";

/** In pixels. A page takes a press for a drag once it has moved a few. */
const [NUDGES, SURE_NUDGE] = [[2, 4, 6, 11], 6];
/** The last pixels before the drop, so that the page sees from which side the pointer comes. */
const APPROACH = [9, 6, 3, 0];
const STEPS = 8;
/** Some pages look what is under the pointer on a timer, or not while their items slide. */
const [SHORTEST_STAY_MS, LONGEST_STAY_MS] = [120, 450];

/** @param {Point} from @param {Point} to */
const distance = (from, to) => Math.hypot(to.x - from.x, to.y - from.y);

/** @param {Point} from @param {Point} to @param {number} pixels */
function toward(from, to, pixels) {
  const share = Math.min(pixels / (distance(from, to) || 1), 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/**
 * A list reorders itself under a pointer that passes, so only a move within one passes what lies between.
 * @param {Point} from @param {Point} to @param {boolean} passing
 */
function pathOf(from, to, passing) {
  const steps = Array.from({ length: passing ? STEPS - 1 : 0 }, (_, step) => (STEPS - step - 1) / STEPS);
  const far = steps.map((share) => share * distance(from, to)).filter((left) => left > APPROACH[0]);
  return [...far, ...APPROACH].map((left) => toward(to, from, left));
}

/** @param {AttachedTab} tab @param {Protocol.ElementAddress} target @param {Point} start @param {Protocol.DragGesture} gesture */
export async function dragAndDrop(tab, target, start, { to, modifiers }) {
  if (!tab.hasDebugger) throw new Fault("unavailable", `Dragging needs the debugger: ${tab.debuggerProblem}`);
  const held = { button: "left", buttons: 1, modifiers };
  const isNear = to.document === target.document;
  const listening = new AbortController();
  /** What is dragged, once the browser's own drag has begun. @type {unknown} */
  let data;
  let hasEntered = false;
  const noteDrag = (/** @type {Event} */ event) => {
    data = /** @type {CustomEvent} */ (event).detail;
  };
  /** @param {string} type @param {Point} at */
  const dragEvent = (type, at) => tab.send("Input.dispatchDragEvent", { type, ...at, data, modifiers });
  /** @param {Point} at */
  async function moveTo(at) {
    if (!data) return mouse(tab, "mouseMoved", at, held);
    if (!hasEntered) await paint(tab).then(() => dragEvent("dragEnter", at));
    hasEntered = true;
    return dragEvent("dragOver", at);
  }
  /** @param {boolean} scroll */
  async function dropPoint(scroll) {
    const request = { node: to.node, dragged: isNear ? target.node : null, scroll };
    const inFrame = to.point ? { point: to.point } : await ask(tab, to.document, "aimDrop", request);
    const spot = await inTab(tab, to.document, inFrame);
    if (spot.scrolled) await paint(tab);
    return spot.point;
  }

  tab.addEventListener("drag", noteDrag, { signal: listening.signal });
  try {
    await tab.send("Input.setInterceptDrags", { enabled: true });
    const request = { node: target.node, to: isNear && !to.point ? to.node : null };
    const { overshoot, room } = await ask(tab, target.document, "beginDrag", request);
    await mouse(tab, "mousePressed", start, { ...held, clickCount: 1 });
    // An item's place in a list is measured before the list starts to move things out of the pointer's way.
    const first = await dropPoint(false);
    await ask(tab, target.document, "holdDrag");
    // A drag must have begun before its source is scrolled out of sight.
    let at = start;
    for (const pixels of NUDGES.filter((nudge) => nudge <= Math.max(room, SURE_NUDGE))) {
      at = toward(start, first ?? { x: start.x + pixels, y: start.y + pixels }, pixels);
      if (!data) await moveTo(at);
    }
    await paint(tab);
    const middle = (overshoot && first) || (await dropPoint(true).catch(() => first)) || first || start;
    const end = { x: middle.x + (overshoot?.x ?? 0), y: middle.y + (overshoot?.y ?? 0) };
    for (const point of pathOf(at, end, !data && !!(overshoot || target.point))) await moveTo(point);
    const leaveBy = Date.now() + LONGEST_STAY_MS;
    await ask(tab, target.document, "linger", { ms: SHORTEST_STAY_MS });
    while (Date.now() < leaveBy && (await ask(tab, to.document, "isDragSliding"))) await paint(tab);
    await moveTo(end);
    await paint(tab);
    if (data) await dragEvent("drop", end);
    await mouse(tab, "mouseReleased", end, { ...held, buttons: 0, clickCount: 1 });
  } finally {
    listening.abort();
    await tab.send("Input.setInterceptDrags", { enabled: false });
  }
}
