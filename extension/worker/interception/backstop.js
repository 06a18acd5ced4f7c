/** Follows who drives each tab, and keeps its rules and its pages' checkpoints in step with that. */
import { ignore } from "../fault.js";
import { attachedTabs, holdChanges, restored } from "../tabs/attached.js";
import { afterBlocking, isGuarded, isReadOnly, updateBlocking, wasCovered } from "./blocking.js";
import { driven, drivenRestored, rememberDriven } from "./driven.js";
import { isExtensionsPage } from "./seal.js";
import { interception, isHolding } from "./writes.js";

/** A stuck frame must not hold up an action in the page around it. */
const ARMING_MS = 1000;
/** What a page sends as its tab closes has been tried by then. */
const PARTING_MS = 200;
/** And Chrome has said so by then. */
const REPORTING_MS = 2000;
/** Ways to a page that only the person has. */
const PERSONS_TRANSITIONS = ["typed", "auto_bookmark", "generated", "keyword"];

/** The tabs whose pages have their checkpoints up. @type {Map<number, Promise<unknown>>} */
const armed = new Map();

/** By tab that has just closed, until the rules for its parting writes are off. @type {Map<number, Promise<void>>} */
const aftermaths = new Map();

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {chrome.scripting.InjectionTarget} target */
const arm = (target) =>
  chrome.scripting.executeScript({ target, files: ["page/checkpoint.js"], injectImmediately: true });

/** @param {number} tabId */
function disarm(tabId) {
  armed.delete(tabId);
  const func = () => void Reflect.get(globalThis, "closeCheckpoint")?.();
  const target = { tabId, allFrames: true };
  chrome.scripting.executeScript({ target, func, injectImmediately: true }).catch(ignore);
}

function armGuarded() {
  for (const tabId of armed.keys()) if (!isGuarded(tabId)) disarm(tabId);
  for (const tabId of driven.keys())
    if (isGuarded(tabId) && !armed.has(tabId))
      armed.set(tabId, arm({ tabId, allFrames: true }).catch(ignore));
}

/** Just before an agent's input. It waits for nothing in a tab that is not holding. @param {AttachedTab} tab */
export async function drive(tab) {
  const before = driven.get(tab.id);
  driven.set(tab.id, { actedAt: Date.now(), startedSharedWorker: before?.startedSharedWorker });
  if (!before || before.opener || before.isAbandoned) rememberDriven();
  if (!isHolding(tab.id)) return;
  await updateBlocking();
  const arming = armed.get(tab.id);
  if (arming) await tab.bounded(arming, ARMING_MS).catch(ignore);
}

/** As an action ends, since a page may open a tab for a while after its last input. @param {number} tabId */
export function noteActed(tabId) {
  const current = driven.get(tabId);
  if (current) current.actedAt = Date.now();
}

/** What the tab sends from now on is no agent's doing. @param {number} tabId */
export async function stopDriving(tabId) {
  await drivenRestored;
  if (!driven.delete(tabId)) return;
  await Promise.all([rememberDriven(), updateBlocking()]);
}

/**
 * After an agent's own navigation. A job's tab stays guarded from row to row, since each change of the rules
 * makes Chrome drop the page's cached files.
 * @param {AttachedTab} tab
 */
export async function noteArrival(tab) {
  if (!tab.isIntercepting || !interception.inJobs.includes(tab.id)) await stopDriving(tab.id);
}

/** Before the tabs lose their debuggers with no word from the operator. Their timers run on. */
export async function abandonDriven() {
  await drivenRestored;
  const holding = new Set([...driven.keys()].filter(isHolding));
  for (const [tabId, drive] of driven) {
    drive.isAbandoned ||= holding.has(tabId);
    if (!drive.isAbandoned) driven.delete(tabId);
  }
  await Promise.all([rememberDriven(), updateBlocking()]);
}

/** The debugger leaves with the tab, so what its page sends meanwhile cannot wait for a card. @param {number} tabId @template T @param {() => Promise<T>} close */
export async function whileClosing(tabId, close) {
  if (!isHolding(tabId) && !isReadOnly(tabId)) return close();
  const closing = { actedAt: 0, ...driven.get(tabId), isClosing: true };
  driven.set(tabId, closing);
  await updateBlocking();
  await Promise.race([armed.get(tabId), pause(ARMING_MS)]);
  try {
    return await close();
  } finally {
    // Its page may be asking whether to leave.
    const tab = attachedTabs.get(tabId);
    if (tab) closing.isClosing = !!tab.dialog;
    await (tab ? updateBlocking() : aftermaths.get(tabId));
  }
}

/** @param {number} tabId */
async function outlast(tabId) {
  const closed = { actedAt: 0, isAbandoned: true, isClosing: true, isGone: false };
  driven.set(tabId, closed);
  await Promise.all([updateBlocking(), pause(PARTING_MS)]);
  closed.isGone = true;
  await updateBlocking();
  aftermaths.delete(tabId);
  setTimeout(stopDriving, REPORTING_MS, tabId);
}

/** @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} details */
async function documentArrived({ tabId, frameId, documentId, transitionType }) {
  await Promise.all([restored, drivenRestored]);
  if (!frameId && PERSONS_TRANSITIONS.includes(transitionType) && !attachedTabs.get(tabId)?.watch)
    await stopDriving(tabId);
  if (isGuarded(tabId) && documentId) {
    // Where no script can run, none would notice the person's touch.
    arm({ tabId, documentIds: [documentId] }).catch(async () => {
      if (!frameId) await releaseIfAbandoned(tabId);
    });
  }
  if (!frameId || attachedTabs.has(tabId)) await updateBlocking();
}

/** @param {number} tabId */
const releaseIfAbandoned = (tabId) => driven.get(tabId)?.isAbandoned && stopDriving(tabId);

export function followDriving() {
  afterBlocking.push(armGuarded);
  holdChanges.addEventListener("change", updateBlocking);
  chrome.webNavigation.onCommitted.addListener(documentArrived);
  chrome.tabs.onUpdated.addListener((_, { url }) => isExtensionsPage(url) && updateBlocking());
  chrome.webNavigation.onErrorOccurred.addListener(async ({ tabId, frameId, error }) => {
    await drivenRestored;
    if (!frameId && error !== "net::ERR_ABORTED") await releaseIfAbandoned(tabId);
  });
  chrome.tabs.onRemoved.addListener((tabId) => {
    if (wasCovered(tabId)) aftermaths.set(tabId, outlast(tabId));
    else stopDriving(tabId).then(updateBlocking);
  });
}
