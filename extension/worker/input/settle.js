/** Waits for a page to finish reacting, by evidence and under a cap, never for a fixed time. */
import { Fault, ignore } from "../fault.js";
import { drive, noteActed } from "../interception/backstop.js";
import { noteAgentInput, noteInputEnd, submitMessages } from "../interception/messages.js";
import { reportPassed } from "../interception/passed-messages.js";
import { isReloading, reloadOf, whenBlockIsTold } from "../interception/popups.js";
import { addRealmScript, tracerSignal } from "../interception/realms.js";
import { passApprovedMessages } from "../interception/unholdable.js";
import { hasStalledWrite } from "../interception/writes.js";
import { ask, askAll, framesOf, tellAll } from "../pages/content-scripts.js";
import { attachedTabs } from "../tabs/attached.js";
import { completeDownloads } from "../tabs/downloads.js";
import { noteUnprompted } from "../tabs/traffic.js";
import { followReplies } from "./replies.js";
import { traceCauses } from "./tracer.js";
import { Watch } from "./watch.js";

/** How long each stage of a load may last before the reply says that it is unfinished. */
const LOAD_MS = { requested: 20_000, committed: 8000, parsed: 2500 };
const FRAME_LOAD_MS = 2500;
const REQUEST_MS = 5000;
const BUSY_MS = 1200;
const TOTAL_MS = 30_000;
const POLL_MS = 25;
const IDLE_MS = 80;

const walkedAhead = new WeakSet();

/** @param {Watch} watch */
const isLoading = (watch) =>
  [...watch.loads].some(
    ([frameId, load]) => Date.now() < load.since + (frameId ? FRAME_LOAD_MS : LOAD_MS[load.stage]),
  );

/** Uses the time in which a parsed page only waits for its pictures and frames. @param {AttachedTab} tab @param {Watch} watch */
function walkIfIdle(tab, watch) {
  const load = watch.loads.get(0);
  const isWaiting = load?.stage === "parsed" && Date.now() > load.since + IDLE_MS;
  if (!isWaiting || walkedAhead.has(load) || !watch.requests.some(({ done }) => !done)) return;
  walkedAhead.add(load);
  framesOf(tab)
    .then(([top]) => ask(tab, top.documentId, "walkAhead"))
    .catch(ignore);
}

/** @param {AttachedTab} tab @param {Watch} watch */
async function poll(tab, watch) {
  const answers = await askAll(tab, "poll", (frame) => ({ paint: frame.frameId === 0 }));
  // What a page had yet to do went with it.
  for (const work of watch.work.values()) Object.assign(work, { dueAt: undefined, pollsAt: [] });
  for (const { frame, result } of answers) {
    const isTarget = frame.documentId === watch.document;
    if (isTarget && result.delivery !== "unseen") watch.delivery = result.delivery;
    else if (result.delivery === "missed" && watch.delivery === "unseen") watch.delivery = "astray";
    if (result.work) watch.work.set(frame.documentId, result.work);
    if (watch.document) watch.unshownQuestion ??= result.unshown;
    if (isTarget) watch.wasHidden ||= result.isHidden;
    watch.changedAt = Math.max(watch.changedAt, result.changedAt);
  }
  return answers.some(({ result }) => result.busy);
}

/** @param {AttachedTab} tab @param {Watch} watch @param {boolean} grace */
async function waitForCalm(tab, watch, grace) {
  const start = Date.now();
  const seen = () =>
    `${watch.changedAt} ${watch.requests.length} ${watch.popups.size} ${watch.downloads.size} ${watch.committed}`;
  const seenAtStart = seen();
  let loadedAt = start;
  let answeredAt = start;
  while (Date.now() < start + TOTAL_MS && !tab.obstacle && !hasStalledWrite(tab.id, watch.startedAt)) {
    await tab.wake();
    // With no debugger, no request reports its end.
    const awaitsNetwork = () =>
      tab.hasDebugger && watch.inFlight.length > 0 && Date.now() < loadedAt + REQUEST_MS;
    if (isLoading(watch)) {
      walkIfIdle(tab, watch);
      await tab.nextChange(100);
      loadedAt = answeredAt = Date.now();
      continue;
    }
    if (/BLOCKED_BY_CLIENT/.test(watch.loadError)) await whenBlockIsTold(tab.id, watch.startedAt);
    if (await reloadOf(tab.id)) continue;
    if (watch.loadError) return;
    const isBusy = await poll(tab, watch).catch((error) => {
      if (error instanceof Fault && error.code === "stale") return true;
      throw error;
    });
    if (awaitsNetwork()) {
      await tab.nextChange(100);
      answeredAt = Date.now();
      continue;
    }
    const now = Date.now();
    const hopeful = grace && seen() === seenAtStart && watch.isPromising;
    const talking = !watch.committed && !!watch.document && watch.isTalking && now < start + REQUEST_MS;
    if (talking) answeredAt = now;
    const busy = isBusy && now < answeredAt + BUSY_MS;
    if (!hopeful && !talking && !busy && !isLoading(watch)) return;
    if (!busy) await tab.nextChange(POLL_MS);
  }
}

/** A popup starts out blank, and its address is what matters. @param {number} tabId */
async function waitForAddress(tabId) {
  const deadline = Date.now() + FRAME_LOAD_MS;
  while (Date.now() < deadline) {
    const popup = await chrome.tabs.get(tabId).catch(ignore);
    if (!popup || hasStalledWrite(tabId, 0)) return;
    if (popup.status === "complete" && !popup.pendingUrl && !isReloading(tabId)) return;
    await attachedTabs.get(tabId)?.nextChange(POLL_MS);
  }
}

/**
 * @param {AttachedTab} tab
 * @param {{grace?: boolean, hasty?: boolean}} options With `grace`, also waits a while for something to
 *   happen at all. A `hasty` one only checks that the input arrived.
 */
export async function settle(tab, { grace = false, hasty = false } = {}) {
  tab.watch ??= new Watch();
  const { watch } = tab;
  const before = JSON.stringify([watch.changedAt, watch.report()]);
  let unresponsive = false;
  try {
    await (hasty ? poll(tab, watch) : waitForCalm(tab, watch, grace));
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    unresponsive = error.code === "unresponsive";
  }
  await watch.opening;
  await Promise.all([...watch.popups.keys()].map(waitForAddress));
  await completeDownloads(tab, watch);
  submitMessages(tab);
  const eventful = before !== JSON.stringify([watch.changedAt, watch.report()]);
  return {
    ...watch.report(),
    unaskedDialog: !!watch.unasked[tab.dialog?.type === "beforeunload" ? "navigation" : "dialog"],
    eventful,
    unresponsive,
    gone: tab.gone,
    debuggerProblem: tab.debuggerProblem,
  };
}

/** Ends the action's window, and gives the file chooser back to the person. @param {AttachedTab} tab */
export function endWatch(tab) {
  if (tab.dialog) return;
  for (const request of tab.watch?.strayRequests ?? []) noteUnprompted(tab, request);
  if (tab.watch?.document) noteInputEnd(tab);
  if (tab.watch) noteActed(tab.id);
  if (tab.watch) reportPassed(tab.id, tab.watch).catch(ignore);
  tab.watch = null;
  tab.send("Page.setInterceptFileChooserDialog", { enabled: false }).catch(ignore);
  tellAll(tab.id, "end");
}

/** Call it as the worker starts, before any script that builds on the tracer is added. */
export function followCauses() {
  addRealmScript({ name: "replies", install: followReplies });
  addRealmScript({
    name: "tracer",
    install: traceCauses,
    onReport: ({ tab }, told) => tab.watch?.noteCause(told),
  });
}

/** For a document that the debugger has not reached. @param {AttachedTab} tab @param {string} document */
const injectTracer = (tab, document) =>
  tab.bounded(
    chrome.scripting.executeScript({
      target: { tabId: tab.id, documentIds: [document] },
      world: "MAIN",
      func: traceCauses,
      args: [null, null, null, { signal: tracerSignal() }],
      injectImmediately: true,
    }),
    FRAME_LOAD_MS,
  );

/**
 * Opens an action's window or, given the tab's own `watch`, goes on in it with another gesture.
 * @param {AttachedTab} tab @param {string} document
 * @param {boolean | "script"} guarded A script or a page tool has no input to guard, or to trace from.
 */
export async function beginWatch(tab, document, guarded, watch = new Watch()) {
  const isNew = watch !== tab.watch;
  tab.watch = Object.assign(watch, { document, delivery: "unseen" });
  const request = (/** @type {Frame} */ { documentId }) => ({
    id: watch.id,
    isScript: guarded === "script",
    signal: tracerSignal(),
    guarded: guarded === true,
    isTarget: documentId === document,
  });
  const [, , , answers] = await Promise.all([
    isNew && drive(tab),
    noteAgentInput(tab),
    passApprovedMessages(tab),
    askAll(tab, "begin", request),
  ]);
  const untraced = answers.filter(({ result }) => !result).map(({ frame }) => frame);
  const mending = untraced.map(async (frame) => {
    await injectTracer(tab, frame.documentId);
    await ask(tab, frame.documentId, "begin", request(frame));
  });
  await Promise.allSettled(mending);
  return watch;
}
