/** Pictures of an attached tab, blanked on the image itself, and pointing an element out to the person. */
import { Fault, ignore } from "../fault.js";
import { boxOf, overlap, paint, place } from "../input/pointer.js";
import { repeatsIn } from "../secrets/redaction.js";
import { needDebugger } from "../tabs/attached.js";
import { ask, askAll } from "./content-scripts.js";
import { contextOf } from "./contexts.js";

const BLANK_COLOUR = "#808080";
const TINT = { r: 255, g: 170, b: 0, a: 0.5 };
const HIGHLIGHT = { contentColor: TINT, paddingColor: TINT, borderColor: { r: 220, g: 90, b: 0, a: 1 } };
const HIGHLIGHT_MS = 4000;

/** @type {WeakMap<AttachedTab, {sessionId?: string, timer: ReturnType<typeof setTimeout>}>} */
const highlights = new WeakMap();

/**
 * What to blank, in the top frame's pixels. A frame is shown only if it is open and has answered.
 * @param {AttachedTab} tab @param {string[]} open The documents that may be seen, the top one first.
 */
async function survey(tab, open) {
  const repeats = await repeatsIn(tab);
  const scenes = await askAll(tab, "scene", ({ documentId }) => ({
    repeated: repeats.get(documentId) ?? [],
  }));
  const answers = scenes.filter(
    ({ frame }) => open.includes(frame.documentId) && repeats.has(frame.documentId),
  );
  if (answers[0]?.frame.documentId !== open[0])
    throw new Fault("stale", "The page was replaced meanwhile. Look at it again.");
  /** @param {(typeof answers)[number]} answer @returns {Box[]} */
  const blanksIn = ({ frame: { documentId }, result }) => [
    ...result.concealed,
    ...result.frames.flatMap((host) => {
      const inner = answers.find(
        ({ frame }) => frame.parentDocumentId === documentId && tab.hosts.get(frame.documentId) === host.node,
      );
      if (!inner) return [host.box];
      return blanksIn(inner)
        .map((box) => overlap(place(box, host), host.box))
        .filter((box) => box !== null);
    }),
  ];
  return { ...answers[0].result, blanks: blanksIn(answers[0]) };
}

/** @param {Blob} blob @returns {Promise<string>} */
const base64Of = (blob) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1]);
    reader.readAsDataURL(blob);
  });

/**
 * @param {AttachedTab} tab
 * @param {Protocol.TakePicture} request
 */
export async function takePicture(tab, { open, target, longestEdge, mimeType, quality }) {
  await needDebugger(tab, "A screenshot");
  await Promise.all([tab.wake(), tab.bounded(endHighlight(tab))]);
  await paint(tab);
  const before = await survey(tab, open);
  const shot = await tab.bounded(
    tab.send("Page.captureScreenshot", { format: "png", optimizeForSpeed: true }),
  );
  // The page may move while it is captured, so both places are blanked.
  const after = await survey(tab, open);
  const bitmap = await createImageBitmap(await (await fetch(`data:image/png;base64,${shot.data}`)).blob());
  const shrink = Math.min(before.width / bitmap.width, longestEdge / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((edge) => Math.max(1, Math.round(edge * shrink)));
  const canvas = new OffscreenCanvas(width, height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();

  const scale = (width / before.width) * before.pinch.scale;
  const placement = { x: -before.pinch.x * scale, y: -before.pinch.y * scale, scale };
  const inPicture = (/** @type {Box} */ box) => overlap(place(box, placement), [0, 0, width, height]);
  context.fillStyle = BLANK_COLOUR;
  for (const box of [...before.blanks, ...after.blanks].map(inPicture))
    if (box)
      context.fillRect(
        Math.floor(box[0]) - 1,
        Math.floor(box[1]) - 1,
        Math.ceil(box[2]) + 3,
        Math.ceil(box[3]) + 3,
      );
  const box = target && (await boxOf(tab, target).catch(ignore));
  return {
    data: await base64Of(await canvas.convertToBlob({ type: mimeType, quality: quality / 100 })),
    width,
    height,
    scale,
    left: before.pinch.x,
    top: before.pinch.y,
    blanked: before.blanks.filter(inPicture).length,
    box: (box && inPicture(box)?.map(Math.round)) ?? null,
  };
}

/** @param {AttachedTab} tab */
async function endHighlight(tab) {
  const shown = highlights.get(tab);
  if (!shown) return;
  clearTimeout(shown.timer);
  highlights.delete(tab);
  await tab.send("Overlay.disable", {}, shown.sessionId).catch(ignore);
}

/** Scrolls to an element and has Chrome draw over it for a moment. @param {AttachedTab} tab @param {Protocol.Highlight} request */
export async function highlight(tab, { target }) {
  await ask(tab, target.document, "centre", target);
  await needDebugger(tab, "Highlighting");
  await tab.bounded(endHighlight(tab));
  const { ownId, sessionId } = await contextOf(tab, target.document);
  /** @param {string} method @param {Record<string, unknown>} [params] */
  const send = (method, params) => tab.bounded(tab.send(method, params, sessionId));
  const expression = `FormMembers.real(Inventory.elementOf(${target.node}))`;
  const { objectId } = (await send("Runtime.evaluate", { expression, uniqueContextId: ownId })).result;
  highlights.set(tab, { sessionId, timer: setTimeout(endHighlight, HIGHLIGHT_MS, tab) });
  await send("DOM.enable");
  await send("Overlay.enable");
  await send("Overlay.highlightNode", { objectId, highlightConfig: HIGHLIGHT });
  await send("Runtime.releaseObject", { objectId });
}
