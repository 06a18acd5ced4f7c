/** The browser's half of OS input: the bridge moves the real mouse, and this says where it arrived. */
import { Fault, ignore } from "../fault.js";
import { ask, askAll, framesOf } from "../pages/content-scripts.js";
import { boxInTab, locate, paint } from "./pointer.js";
import { beginWatch, settle } from "./settle.js";

const FRONT_MS = 3000;
const EVENT_MS = 1500;
const POLL_MS = 15;

/** @template T @param {AttachedTab} tab @param {number} ms @param {() => Promise<T>} look */
async function awaitTruth(tab, ms, look) {
  const deadline = Date.now() + ms;
  for (;;) {
    const seen = await look();
    if (seen || Date.now() > deadline) return seen;
    await tab.nextChange(POLL_MS);
  }
}

/** The tab's window, if both are in front. @param {AttachedTab} tab */
async function frontWindow(tab) {
  const { active, windowId } = await chrome.tabs.get(tab.id);
  const window = await chrome.windows.get(windowId);
  return active && window.focused ? window : null;
}

/** @param {string} problem */
const heldBack = (problem) =>
  new Fault("unavailable", `${problem}, so no real input was sent. Ask the person, or use how "auto".`);

/** @param {AttachedTab} tab @param {boolean} enabled */
const emulateFocus = (tab, enabled) =>
  tab.send("Emulation.setFocusEmulationEnabled", { enabled }).catch(ignore);

/** For a tab that has just been brought forward. @param {AttachedTab} tab @param {Protocol.OsPrepare} request */
export async function osPrepare(tab, { target }) {
  // With it on, the page would claim the keyboard wherever that really is.
  await tab.bounded(emulateFocus(tab, false));
  await tab.bounded(tab.send("Page.bringToFront").catch(ignore));
  const window = await awaitTruth(tab, FRONT_MS, () => frontWindow(tab));
  if (!window) throw heldBack("The tab did not come to the front");
  await paint(tab);
  const { point } = await locate(tab, target);
  const [top] = await framesOf(tab);
  const viewport = await ask(tab, top.documentId, "getViewport");
  await askAll(tab, "startWitness");
  const zoom = await chrome.tabs.getZoom(tab.id);
  const { left = 0, top: above = 0, width = 0, height = 0 } = window;
  return {
    point: point ?? { x: viewport.width / 2, y: viewport.height / 2 },
    middle: { x: left + width / 2, y: above + height / 2 },
    zoom,
    density: (await ask(tab, top.documentId, "pixelRatio")) / zoom,
  };
}

/** Where in the tab the pointer is, once a frame has seen it at this place on the screen. @param {AttachedTab} tab @param {Protocol.OsPointer} request */
export async function osPointer(tab, { screen }) {
  const seen = await awaitTruth(tab, EVENT_MS, async () =>
    (await askAll(tab, "witnessed")).find(
      ({ result: { move } }) => move && Math.hypot(move.screenX - screen.x, move.screenY - screen.y) < 1.5,
    ),
  );
  if (!seen?.result.move)
    throw heldBack("The page did not see the pointer arrive. Another window may cover it");
  const { x, y } = seen.result.move;
  const [left, top] = await boxInTab(tab, seen.frame.documentId, [x, y, 0, 0]);
  return { x: left, y: top };
}

/** Throws unless input sent now would reach the target. @param {AttachedTab} tab @param {Protocol.OsCheck} request */
export async function osCheck(tab, { target, keys }) {
  if (!(await frontWindow(tab))) throw heldBack("The tab is no longer in front");
  if (!(await ask(tab, target.document, "hasPointer", target)))
    throw heldBack("The pointer is not on the target");
  if (keys && !(await awaitTruth(tab, EVENT_MS, () => ask(tab, target.document, "hasKeyboard", target))))
    throw heldBack("The target does not have the keyboard");
}

/** @param {AttachedTab} tab @param {Protocol.OsBegin} request */
export async function osBegin(tab, { target, kind }) {
  await beginWatch(tab, target.document, kind !== "hover");
  if (kind === "key") await ask(tab, target.document, "focus", target);
  if (kind !== "type") return;
  await ask(tab, target.document, "clear");
  await ask(tab, target.document, "prepareField", target);
}

/** Real input arrives in its own time. @param {AttachedTab} tab @param {Protocol.OsAwait} request */
export async function osAwait(tab, { releases }) {
  const hasArrived = async () =>
    (await askAll(tab, "witnessed")).reduce((sum, { result }) => sum + result.releases, 0) >= releases;
  await awaitTruth(tab, EVENT_MS, async () => !!tab.watch?.loads.size || hasArrived()).catch(ignore);
}

/** @param {AttachedTab} tab @param {Protocol.OsSettle} request */
export function osSettle(tab, { verify }) {
  if (tab.watch) tab.watch.inputAt = Date.now();
  return settle(tab, { hasty: !verify });
}

/** @param {AttachedTab} tab */
export async function osEnd(tab) {
  emulateFocus(tab, true);
  // Polling also lowers the guard, which would otherwise swallow the person's own input for a while.
  await askAll(tab, "poll", () => ({ answeredAt: [], requested: false, paint: false })).catch(ignore);
  await askAll(tab, "stopWitness").catch(ignore);
}
