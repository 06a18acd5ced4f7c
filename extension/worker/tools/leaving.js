/** Tells a page with tools that it is leaving, and whether it stays after all. model-context.js says why. */
import { ignore } from "../fault.js";
import { ask } from "../pages/content-scripts.js";
import { attachedTabs } from "../tabs/attached.js";

/** A page knows of its own navigation before this worker does. */
const NEWS_MS = 1000;
/** A stuck page must still be left. */
const WARNING_MS = 500;

/** All the documents of each tab whose page has tools. @type {WeakMap<AttachedTab, string[]>} */
export const toolDocuments = new WeakMap();
/** Where each tab is going. @type {WeakMap<AttachedTab, string>} */
const destinations = new WeakMap();
/** When a navigation last ended with the document still there. @type {WeakMap<AttachedTab, number>} */
const stayedAt = new WeakMap();

/** The tab's navigations that began before this time are over. @param {AttachedTab} tab */
export const navigationsSettledAt = (tab) =>
  destinations.has(tab) ? 0 : Math.max(stayedAt.get(tab) ?? 0, Date.now() - NEWS_MS);

/** @param {AttachedTab} tab */
export const noteStay = (tab) => stayedAt.set(tab, Date.now());

/** @param {AttachedTab} tab @param {number} at When it began. The word may arrive only after it has ended. */
export async function warnOfLeaving(tab, at = Date.now()) {
  const documents = toolDocuments.get(tab) ?? [];
  await Promise.all(
    documents.map((document) => ask(tab, document, "leave", { at }, WARNING_MS).catch(ignore)),
  );
}

export function followLeaving() {
  /** @typedef {{tabId: number, frameId: number, url: string, timeStamp: number, error?: string}} Details */
  /** @param {(tab: AttachedTab, details: Details) => void} note */
  const ofTopFrame = (note) => (/** @type {Details} */ details) => {
    const tab = attachedTabs.get(details.tabId);
    if (tab && !details.frameId) note(tab, details);
  };
  const begin = ofTopFrame((tab, { url, timeStamp }) => {
    destinations.set(tab, url);
    warnOfLeaving(tab, timeStamp);
  });
  const end = ofTopFrame((tab, { error, timeStamp }) => {
    destinations.delete(tab);
    if (error === "net::ERR_ABORTED") stayedAt.set(tab, timeStamp);
  });
  const moveWithin = ofTopFrame((tab, { url }) => {
    if (destinations.get(tab) !== url) return;
    destinations.delete(tab);
    noteStay(tab);
  });
  const events = chrome.webNavigation;
  events.onBeforeNavigate.addListener(begin);
  events.onCommitted.addListener(end);
  events.onErrorOccurred.addListener(end);
  events.onReferenceFragmentUpdated.addListener(moveWithin);
  events.onHistoryStateUpdated.addListener(moveWithin);
}
