/** Takes an attached tab to an address, and follows every load in it. */
import { Fault, ignore, messageOf } from "../fault.js";
import { endWatch, settle } from "../input/settle.js";
import { Watch } from "../input/watch.js";
import { noteArrival } from "../interception/backstop.js";
import { hasStalledWrite, isHolding } from "../interception/writes.js";
import { notify } from "../link/socket.js";
import { inject } from "../pages/content-scripts.js";
import { noteStay, warnOfLeaving } from "../tools/leaving.js";
import { attachedTabs, restored } from "./attached.js";

/** @param {AttachedTab} tab @param {"back" | "forward"} direction @returns {Promise<{id: number, url: string} | undefined>} */
async function entryTowards(tab, direction) {
  const { currentIndex, entries } = await tab.send("Page.getNavigationHistory");
  return entries[currentIndex + (direction === "back" ? -1 : 1)];
}

/** @param {AttachedTab} tab @param {Protocol.HistoryAddress} request */
export async function historyAddress(tab, { direction }) {
  await tab.attach();
  return (await entryTowards(tab, direction).catch(ignore))?.url ?? null;
}

/** @param {AttachedTab} tab @param {"back" | "forward"} direction */
async function travel(tab, direction) {
  const none = new Fault("not_found", `This tab has no page to go ${direction} to.`);
  if (!tab.hasDebugger) {
    return (direction === "back" ? chrome.tabs.goBack(tab.id) : chrome.tabs.goForward(tab.id)).catch(() =>
      Promise.reject(none),
    );
  }
  // tabs.goBack skips the pages on which no person did anything.
  const entry = await entryTowards(tab, direction);
  if (!entry || entry.url === "about:blank") throw none;
  tab.departure = { destination: entry.url, at: Date.now() };
  await tab.send("Page.navigateToHistoryEntry", { entryId: entry.id });
}

/** @param {AttachedTab} tab @param {Protocol.Navigate} request */
export async function navigate(tab, { url, history, commits }) {
  [tab.gone, tab.isDiscarded] = ["", false];
  await tab.regain();
  await warnOfLeaving(tab);
  const frames = isHolding(tab.id) ? await chrome.webNavigation.getAllFrames({ tabId: tab.id }) : [];
  tab.leftDocuments = new Set(frames?.map((frame) => frame.documentId));
  const watch = new Watch();
  watch.loads.set(0, { stage: "requested", since: Date.now() });
  tab.watch = watch;
  tab.loadCommits = !!commits;
  tab.departure = { destination: url ?? tab.loadedBy?.url, at: Date.now() };
  /** @param {unknown} error */
  function fail(error) {
    watch.loadError = messageOf(error);
    watch.loads.delete(0);
    tab.changed();
  }
  // tabs.reload would stop at Chrome's own question about a form, which the card or the hold stands in for.
  const isResent = tab.hasDebugger && (tab.loadedBy ? tab.loadedBy.method !== "GET" : isHolding(tab.id));
  if (history === "reload" && isResent) tab.send("Page.reload").catch(fail);
  else if (history === "reload") await chrome.tabs.reload(tab.id);
  else if (history) await travel(tab, history);
  else if (!tab.hasDebugger) await chrome.tabs.update(tab.id, { url: url ?? undefined });
  else {
    // Not awaited: it answers only once the server has. tabs.update would take the keyboard focus.
    tab.send("Page.navigate", { url }).catch(fail);
  }
  const outcome = await settle(tab);
  tab.leftAt = Date.now();
  if (!outcome.committed) noteStay(tab);
  if (outcome.committed) await noteArrival(tab);
  else if (!tab.dialog) tab.leftDocuments.clear();
  // Left alone, the page would arrive at some later time and surprise everyone.
  const waitsForPerson = tab.dialog || hasStalledWrite(tab.id, watch.startedAt);
  if (outcome.loading === "requested" && !waitsForPerson) await tab.send("Page.stopLoading").catch(ignore);
  return outcome;
}

/** A discarded tab has no document until it is loaded again. Chrome sends no form again for that. @param {AttachedTab} tab */
export async function revive(tab) {
  tab.isDiscarded = false;
  await tab.attach();
  tab.watch = new Watch();
  tab.watch.loads.set(0, { stage: "requested", since: Date.now() });
  await chrome.tabs.reload(tab.id);
  await settle(tab);
  endWatch(tab);
}

/**
 * @template {{tabId: number, frameId: number}} Details
 * @param {{addListener(listener: (details: Details) => void): void}} event
 * @param {(watch: Watch, details: Details) => void} note
 */
function follow(event, note) {
  event.addListener(async (details) => {
    await restored;
    const tab = attachedTabs.get(details.tabId);
    if (!tab || Reflect.get(details, "documentLifecycle") === "prerender") return;
    tab.forgetFrames();
    if (tab.watch) note(tab.watch, details);
    tab.dirty = true;
    tab.changed();
    notify("dirty", { tabId: tab.id });
  });
}

/** @param {Watch} watch @param {number} tabId @param {number} frameId */
async function endIfIdle(watch, tabId, frameId) {
  const load = watch.loads.get(frameId);
  const { pendingUrl } = (await chrome.tabs.get(tabId).catch(ignore)) ?? {};
  if (!pendingUrl && watch.loads.get(frameId) === load) watch.loads.delete(frameId);
  attachedTabs.get(tabId)?.changed();
}

export function followNavigation() {
  const events = chrome.webNavigation;
  /** A page may also change its address while the next one is on its way. @param {Watch} watch @param {{frameId: number}} details */
  const stayed = (watch, { frameId }) =>
    watch.loads.get(frameId)?.stage === "requested" && !watch.awaitsDocument && watch.loads.delete(frameId);
  /** @param {Watch} watch @param {number} frameId */
  const hasCommitted = (watch, frameId) => /^(committed|parsed)$/.test(watch.loads.get(frameId)?.stage ?? "");

  follow(events.onBeforeNavigate, (watch, { frameId }) =>
    watch.loads.set(frameId, { stage: "requested", since: Date.now() }),
  );
  follow(events.onCommitted, (watch, { tabId, frameId, documentId, url, transitionQualifiers }) => {
    watch.noteCommit(frameId);
    // The page is about to be mapped, so its scripts go in while it loads. One from the history may have them.
    const tab = attachedTabs.get(tabId);
    if (tab && !frameId && url.startsWith("http") && !transitionQualifiers.includes("forward_back"))
      inject(tab, documentId)?.catch(ignore);
  });
  follow(events.onDOMContentLoaded, (watch, { frameId }) => {
    if (hasCommitted(watch, frameId)) watch.loads.set(frameId, { stage: "parsed", since: Date.now() });
  });
  follow(
    events.onCompleted,
    (watch, { frameId }) => hasCommitted(watch, frameId) && watch.loads.delete(frameId),
  );
  follow(events.onReferenceFragmentUpdated, stayed);
  follow(events.onHistoryStateUpdated, stayed);
  follow(events.onErrorOccurred, (watch, { tabId, frameId, error }) => {
    // A load is aborted when it turns into a download, or when another takes its place. Which of
    // the two it was shows in whether the tab stops loading.
    if (error === "net::ERR_ABORTED") return void endIfIdle(watch, tabId, frameId);
    watch.loads.delete(frameId);
    if (!frameId) watch.loadError = error;
  });
}
