/** Tells the bridge a tab's WebMCP tools whenever a sync finds them changed. */
import { ignore } from "./fault.js";
import { held } from "./held.js";
import { notify } from "./link.js";
import { serveModelContext } from "./model-context.js";

/**
 * @typedef {import("./held.js").HeldTab} HeldTab
 * @typedef {{frame: import("./pages.js").Frame, result: any}} Answer
 */

/** What the bridge was last told of each tab. @type {WeakMap<HeldTab, string>} */
let told = new WeakMap();
/** The documents in which the second try failed too, such as frames that may run no script. @type {WeakMap<HeldTab, Set<string>>} */
const deaf = new WeakMap();

/** @param {HeldTab} tab @param {string} document */
export const injectToolServer = (tab, document) =>
  chrome.scripting
    .executeScript({
      target: { tabId: tab.id, documentIds: [document] },
      world: "MAIN",
      func: serveModelContext,
      args: [document],
      injectImmediately: true,
    })
    .catch(ignore);

/** @param {HeldTab} tab @param {object} listing */
function tell(tab, listing) {
  const json = JSON.stringify(listing);
  if (told.get(tab) !== json) notify("tools", { tabId: tab.id, acting: !!tab.watch, ...listing });
  told.set(tab, json);
}

/**
 * Takes the tools out of a sync's answers. The event reaches the bridge before that sync's own answer.
 * @param {HeldTab} tab @param {Answer[]} answers @param {(document: string) => Promise<any>} lookAgain
 */
export async function reportTools(tab, answers, lookAgain) {
  const [wasDeaf, isDeaf] = [deaf.get(tab), new Set()];
  const reports = answers.map(async ({ frame: { frameId, documentId }, result }) => {
    let report = result.tools;
    delete result.tools;
    if (!report && !wasDeaf?.has(documentId)) {
      const injecting = tab.bounded(injectToolServer(tab, documentId), 1000);
      report = await injecting.then(() => lookAgain(documentId)).catch(ignore);
    }
    if (!report) isDeaf.add(documentId);
    // A page with no tools reads the same from one document to the next, and so costs no event.
    return report?.tools?.length
      ? { ...report, frameId, document: documentId, url: result.url, origin: result.origin }
      : report;
  });
  const [top, ...others] = await Promise.all(reports);
  deaf.set(tab, isDeaf);
  const frames = [top, ...others].filter((report) => report?.tools?.length);
  tell(tab, { origin: answers[0]?.result.origin ?? "", mechanism: top?.mechanism ?? {}, frames });
}

/** An event may have been lost with the link. */
export function forgetToldTools() {
  told = new WeakMap();
}

/** No sync will ever answer for an error page or one of the browser's own. */
export function followToolLists() {
  /** @param {{tabId: number, frameId: number}} details */
  function clear({ tabId, frameId }) {
    const tab = held.get(tabId);
    if (tab && told.has(tab) && !frameId) tell(tab, { origin: "", mechanism: {}, frames: [] });
  }
  const { onCommitted, onErrorOccurred } = chrome.webNavigation;
  onCommitted.addListener((details) => /^(https?|file|about):/.test(details.url) || clear(details));
  onErrorOccurred.addListener((details) => details.error === "net::ERR_ABORTED" || clear(details));
}
