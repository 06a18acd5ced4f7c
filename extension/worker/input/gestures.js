/** Each kind of input: trusted through the debugger, or as DOM events where there is none. */
import { Fault, ignore } from "../fault.js";
import { isHolding } from "../interception/writes.js";
import { tell } from "../pages/content-scripts.js";
import { dragAndDrop } from "./drag.js";
import { press, type } from "./keyboard.js";
import { inTab, mouse, paint } from "./pointer.js";
import { beginWatch, settle } from "./settle.js";
import { Watch } from "./watch.js";

/** @typedef {Protocol.Perform["gesture"]} Gesture */

/**
 * @template {Gesture["kind"]} Kind
 * @typedef {(tab: AttachedTab, target: Protocol.ElementAddress, gesture: Extract<Gesture, {kind: Kind}>) => Promise<any>} Performer
 */

const INPUT_MS = 20_000;

/** @param {Point | null} point */
function aimed(point) {
  if (!point) throw new Error("The pointer was not brought onto the target first.");
  return point;
}

/** @type {Performer<"click">} */
async function click(tab, target, { point, button, count, modifiers }) {
  if (!tab.hasDebugger)
    return tell(tab, target, "clear").then(() =>
      tell(tab, target, "syntheticClick", { button, count, modifiers }),
    );
  // A page may time a double click itself, so the second click does not wait for the first's handlers.
  const clicks = Array.from({ length: count }, (_, before) => ({
    button,
    clickCount: before + 1,
    modifiers,
  }));
  await Promise.all(
    clicks.flatMap((state) =>
      ["mousePressed", "mouseReleased"].map((type) => mouse(tab, type, aimed(point), state)),
    ),
  );
}

/** @type {Performer<"hover">} */
const hover = (tab, target, { point }) =>
  tab.hasDebugger ? mouse(tab, "mouseMoved", aimed(point)) : tell(tab, target, "syntheticHover");

/** @type {Performer<"key">} */
async function key(tab, target, { strokes }) {
  await tell(tab, target, tab.hasDebugger ? "focus" : "clear");
  for (const stroke of strokes)
    await (tab.hasDebugger ? press(tab, stroke) : tell(tab, target, "syntheticPress", { stroke }));
}

/** @param {AttachedTab} tab @param {Protocol.ElementAddress} target @param {Protocol.ScrollGesture} gesture */
async function scroll(tab, target, { deltaX, deltaY }) {
  const { point, box } = await tell(tab, target, "beginScroll", { deltaX, deltaY });
  try {
    const spot = await inTab(tab, target.document, { point });
    if (tab.hasDebugger && spot.point) {
      await paint(tab);
      await mouse(tab, "mouseWheel", spot.point, { deltaX, deltaY });
    } else await tell(tab, { ...target, node: box.node }, "scrollBox", { deltaX, deltaY });
    await paint(tab);
  } finally {
    await tell(tab, target, "endScroll").catch(ignore);
  }
  return box;
}

/** @type {Performer<"drag">} */
const drag = (tab, target, gesture) => dragAndDrop(tab, target, aimed(gesture.point), gesture);

/** Runs in the page, since the input behind a chooser may be in no document. @this {HTMLInputElement} @param {Protocol.FilePayload[]} files */
function fillChooser(files) {
  const transfer = new DataTransfer();
  for (const { name, type, data } of files) {
    transfer.items.add(
      new File([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))], name, { type }),
    );
  }
  this.files = transfer.files;
  for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true }));
}

/** Into the file chooser that the action has opened, or else into the target. @type {Performer<"upload">} */
async function upload(tab, target, { files }) {
  const { watch } = tab;
  if (!watch?.fileChooser) return tell(tab, target, "giveFiles", { files });
  const { backendNodeId, sessionId } = watch.fileChooser;
  watch.fileChooser = null;
  const { object } = await tab.send("DOM.resolveNode", { backendNodeId }, sessionId);
  const call = {
    objectId: object.objectId,
    functionDeclaration: String(fillChooser),
    arguments: [{ value: files }],
  };
  await tab.send("Runtime.callFunctionOn", call, sessionId);
}

/** @type {Performer<"choose">} */
const choose = (tab, target, { options }) =>
  tell(tab, target, "clear").then(() => tell(tab, target, "choose", { options }));

/** @type {Performer<"setValue">} */
const setValue = (tab, target, { value }) =>
  tell(tab, target, "clear").then(() => tell(tab, target, "setValue", { value }));

/** @type {{[Kind in Exclude<Gesture["kind"], "scroll">]: Performer<Kind>}} */
const GESTURES = { click, hover, key, type, drag, upload, choose, setValue };
const UNGUARDED = new Set(["hover", "scroll", "upload"]);

/** Does one gesture and waits for the page to settle. @param {AttachedTab} tab @param {Protocol.Perform} request */
export async function perform(tab, { target, gesture, first, verify }) {
  if (await tab.wake()) await paint(tab);
  if (isHolding(tab.id)) await tab.mendInterception();
  const watch = (!first && tab.watch) || new Watch();
  tab.send("Page.setInterceptFileChooserDialog", { enabled: true }).catch(ignore);
  await beginWatch(tab, target.document, !UNGUARDED.has(gesture.kind), watch);
  watch.inputAt = Number.POSITIVE_INFINITY;
  const hadDebugger = tab.hasDebugger;
  let wasCutOff = false;
  let result;
  try {
    if (gesture.kind === "scroll") result = await tab.bounded(scroll(tab, target, gesture), INPUT_MS);
    else await tab.bounded(GESTURES[gesture.kind](tab, target, /** @type {never} */ (gesture)), INPUT_MS);
  } catch (error) {
    // Input that opened a dialog, closed the tab or hung the page did land. Settling says which.
    const landed = error instanceof Fault && /^(dialog_open|no_tab|unresponsive)$/.test(error.code);
    // So may input that brought up another extension's frame.
    wasCutOff = hadDebugger && !(error instanceof Fault) && (await tab.hasLostDebugger());
    if (!landed && !wasCutOff && !watch.loads.size) throw error;
  } finally {
    watch.inputAt = Date.now();
  }
  return { ...(await settle(tab, { hasty: !verify })), result, wasCutOff };
}
