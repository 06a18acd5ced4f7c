/** Places points and boxes of a frame in its tab, and brings the pointer onto an element. */
import { ask, framesOf } from "../pages/content-scripts.js";

/** @typedef {NodeSpot & {document?: string}} Spot */

const ATTEMPTS = 20;
/** @type {WeakMap<AttachedTab, {point: Point, typedSince: boolean}>} */
const resting = new WeakMap();
/** @type {WeakMap<AttachedTab, Promise<void>>} */
const arrivals = new WeakMap();

/** The iframes around a document, innermost first. @param {AttachedTab} tab @param {string} document */
async function hostsAround(tab, document) {
  const hosts = [];
  const frames = tab.hosts.has(document) ? await framesOf(tab) : [];
  for (let current = document; tab.hosts.has(current); ) {
    const parent = frames.find((frame) => frame.documentId === current)?.parentDocumentId ?? "";
    hosts.push({ document: parent, node: tab.hosts.get(current) ?? 0 });
    current = parent;
  }
  return hosts;
}

/** A spot in a frame as a spot in the tab. @param {AttachedTab} tab @param {string} document @param {Spot} inner @returns {Promise<Spot>} */
export async function inTab(tab, document, inner) {
  let spot = { ...inner, document };
  for (const host of await hostsAround(tab, document)) {
    if (!spot.point) break;
    const outer = await ask(tab, host.document, "throughFrame", { node: host.node, point: spot.point });
    spot = {
      ...spot,
      point: undefined,
      ...outer,
      scrolled: spot.scrolled || outer.scrolled,
      document: host.document,
    };
  }
  return spot;
}

/** @param {AttachedTab} tab @param {Protocol.ElementAddress} target */
export async function locate(tab, { document, node, point }) {
  return inTab(tab, document, point ? { point } : await ask(tab, document, "aim", { node }));
}

/** Input is routed by the last painted frame, so a tab must paint before it gets any. @param {AttachedTab} tab */
export async function paint(tab) {
  const [top] = await framesOf(tab);
  await ask(tab, top.documentId, "nextFrame");
  await ask(tab, top.documentId, "nextFrame");
}

/** @param {AttachedTab} tab @param {string} type @param {Point} point @param {object} more */
export function mouse(tab, type, point, more = {}) {
  resting.set(tab, { point, typedSince: false });
  const event = { type, ...point, ...more };
  // Half a press must not follow the other after a pause, in which the page may have changed.
  return type === "mouseMoved"
    ? tab.sendInput("Input.dispatchMouseEvent", event)
    : tab.send("Input.dispatchMouseEvent", event);
}

/** @param {AttachedTab} tab */
export const pointerOf = (tab) => resting.get(tab)?.point;

/** @param {AttachedTab} tab */
export const noteTyping = (tab) => Object.assign(resting.get(tab) ?? {}, { typedSince: true });

/**
 * A list that opens under a resting pointer takes the next move to mean the item there. A hand
 * moves there first, so the pointer must too before it jumps. @param {AttachedTab} tab
 */
async function leaveRest(tab) {
  const rest = resting.get(tab);
  if (rest?.typedSince) await tab.bounded(mouse(tab, "mouseMoved", { ...rest.point, x: rest.point.x + 1 }));
}

/**
 * Scrolls the target clear and, with `hover`, moves onto it until it holds still under the pointer.
 * @param {AttachedTab} tab @param {Protocol.AimPointer} request
 * @param {() => void} onArrival Called once the pointer is where it will most likely stay.
 * @returns {Promise<Protocol.PointerSpot>}
 */
async function aimPointer(tab, { target, hover }, onArrival) {
  if (await tab.wake()) await paint(tab);
  if (hover && tab.hasDebugger) await leaveRest(tab);
  let spot = await locate(tab, target);
  let movedOn = false;
  for (let attempt = 0; attempt < ATTEMPTS && spot.point && tab.hasDebugger; attempt++) {
    movedOn = attempt > 0;
    if (spot.scrolled) await paint(tab);
    if (!hover && !spot.revealing) break;
    const { point, revealing } = spot;
    await tab.bounded(mouse(tab, "mouseMoved", point));
    const locating = locate(tab, target);
    onArrival();
    spot = await locating;
    if (revealing && spot.revealing) return {};
    const isStill = spot.point && Math.hypot(spot.point.x - point.x, spot.point.y - point.y) < 1;
    // Chrome picks the frame that gets an event from data that can lag behind the page.
    const inFrame = tab.hosts.has(target.document);
    if (isStill && (!inFrame || (await ask(tab, target.document, "isHovered", target)))) break;
  }
  return spot.revealing ? {} : { point: spot.point, cover: spot.cover, document: spot.document, movedOn };
}

/**
 * The same once the tab is `ready`, while what the bridge has sent behind it waits for the pointer.
 * @param {AttachedTab} tab @param {Protocol.AimPointer} request @param {Promise<void>} [ready]
 */
export function aimAhead(tab, request, ready) {
  /** @type {PromiseWithResolvers<void>} */
  const arrival = Promise.withResolvers();
  arrivals.set(tab, arrival.promise);
  return Promise.resolve(ready)
    .then(() => aimPointer(tab, request, arrival.resolve))
    .finally(arrival.resolve);
}

/** @param {AttachedTab} tab */
export const pointerArrived = (tab) => arrivals.get(tab);

/** @param {Box} box @param {Placement} placement @returns {Box} */
export const place = ([left, top, width, height], { x, y, scale }) => [
  x + left * scale,
  y + top * scale,
  width * scale,
  height * scale,
];

/** @param {Box} one @param {Box} other @returns {Box | null} */
export function overlap(one, other) {
  const [x, y] = [0, 1].map((axis) => Math.max(one[axis], other[axis]));
  const [right, bottom] = [0, 1].map((axis) =>
    Math.min(one[axis] + one[axis + 2], other[axis] + other[axis + 2]),
  );
  return right > x && bottom > y ? [x, y, right - x, bottom - y] : null;
}

/** Scrolls nothing. @param {AttachedTab} tab @param {string} document @param {Box} inner */
export async function boxInTab(tab, document, inner) {
  let box = inner;
  for (const host of await hostsAround(tab, document))
    box = place(box, await ask(tab, host.document, "frameGeometry", host));
  return box;
}

/** @param {AttachedTab} tab @param {Protocol.ElementAddress} target */
export const boxOf = async (tab, target) =>
  boxInTab(tab, target.document, await ask(tab, target.document, "boxInFrame", target));
