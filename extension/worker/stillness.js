/** Chrome counts a page's style and layout work. While the counts stand still, nothing in it has been redrawn. */
import { ignore } from "./fault.js";
import { hasHeldWrite } from "./writes.js";

/** @typedef {import("./held.js").HeldTab} HeldTab */

/** The debugger gets no answer while a navigation waits for its server. */
const PATIENCE_MS = 300;
/** Up to this many elements, looking at each is quicker than asking Chrome. */
const TINY_PAGE = 400;

/** @type {WeakMap<HeldTab, string>} */
const tinyDocuments = new WeakMap();

/** @param {HeldTab} tab @param {string} document @param {number} size */
export const noteSize = (tab, document, size) => tinyDocuments.set(tab, size <= TINY_PAGE ? document : "");

/** @param {HeldTab} tab */
async function read(tab) {
  // Asking for the layout brings it up to date, so that no work is left uncounted.
  const { cssLayoutViewport } = await tab.send("Page.getLayoutMetrics");
  /** @type {{metrics: {name: string, value: number}[]}} */
  const { metrics } = await tab.send("Performance.getMetrics");
  // The durations tell a count from the same count after Chrome has started over.
  const valuesOf = (/** @type {RegExp} */ names) =>
    metrics.flatMap(({ name, value }) => (names.test(name) ? value : [])).join();
  return {
    style: valuesOf(/^RecalcStyle(Count|Duration)$/),
    layout: `${valuesOf(/^(RecalcStyle|Layout)(Count|Duration)$/)} ${Object.values(cssLayoutViewport)}`,
  };
}

/** The top frame's, if it is worth having and Chrome can say. @param {HeldTab} tab @param {string} document */
export async function stampOf(tab, document) {
  if (tinyDocuments.get(tab) === document) return undefined;
  if (!tab.attached || tab.watch?.loads.has(0) || hasHeldWrite(tab.id)) return undefined;
  const stamp = await tab.bounded(read(tab), PATIENCE_MS).catch(ignore);
  return stamp?.style ? stamp : undefined;
}
