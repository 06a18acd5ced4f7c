/**
 * New tabs. A popup's first request starts before anything can attach to it, so a rule blocks that.
 * Once it is known whose the tab is, the request is made again: under a hold, if it is an agent's.
 */
import { ignore } from "../fault.js";
import { notify } from "../link/socket.js";
import { whenSent } from "../secrets/redaction.js";
import { attachedTab, attachedTabs, restored } from "../tabs/attached.js";
import { stepBack } from "../tabs/place.js";
import { announceTab } from "../tabs/tabs.js";
import {
  ACTIVATION_MS,
  blocksGets,
  isGuarded,
  isReadOnly,
  offspring,
  unproven,
  updateBlocking,
} from "./blocking.js";
import { driven, drivenRestored, rememberDriven } from "./driven.js";
import { inheritGets } from "./gets.js";
import { READING_METHOD } from "./writes.js";

const ERROR_PAGE_MS = 5000;
const POLL_MS = 10;

/** By popup, until it has its hold. @type {Map<number, Promise<unknown>>} */
const adoptions = new Map();
/** By tab, until its request has been made again. @type {Map<number, Promise<boolean>>} */
const reloads = new Map();
/** Tabs that have been reloaded and have no page yet. Whatever blocks one again is not ours. @type {Map<number, {method: string, url: string}>} */
const retried = new Map();
/** Tabs that have never shown a page. @type {Set<number>} */
const empty = new Set();
/** By adopted popup, the tab that opened it. @type {Map<number, number>} */
const openers = new Map();

/** Resolves to whether the tab had a blocked request to make again, and has made it. @param {number} tabId */
export const reloadOf = async (tabId) => (await reloads.get(tabId)) ?? false;

/** @param {number} tabId */
export const isReloading = (tabId) => reloads.has(tabId) || retried.has(tabId);

export const isAnyTabUnknown = () => unproven.size > 0 || adoptions.size > 0;

/** The bridge must have this before it hears that the opener has closed. @param {AttachedTab} opener @param {number} tabId @param {Promise<unknown>} [first] */
function tellOfPopup(opener, tabId, first) {
  const tell = () => notify("popup", { tabId, openerId: opener.id });
  const telling = first ? first.then(tell) : Promise.resolve(tell());
  const sending = telling.then(() => whenSent(tabId));
  opener.popupsTold = Promise.allSettled([opener.popupsTold, sending]).then(ignore);
  return telling;
}

/** @param {AttachedTab} opener @param {number} tabId @param {string} url */
async function adopt(opener, tabId, url) {
  opener.watch?.popups.set(tabId, url);
  stepBack(tabId, opener.id).catch(ignore);
  openers.set(tabId, opener.id);
  const drive = { actedAt: 0, opener: opener.id, isAdopting: true };
  if (driven.has(opener.id)) driven.set(tabId, drive);
  const popup = attachedTab(tabId);
  inheritGets(popup, opener);
  popup.doubtfulSessions.add(undefined);
  const attaching = popup.attach();
  await tellOfPopup(opener, tabId, announceTab(tabId));
  opener.changed();
  await attaching;
  drive.isAdopting = false;
  await Promise.all([rememberDriven(), updateBlocking()]);
}

/** @param {chrome.webNavigation.WebNavigationSourceCallbackDetails} details */
async function opened({ sourceTabId, tabId, url }) {
  await Promise.all([restored, drivenRestored]);
  const opener = attachedTabs.get(sourceTabId);
  // A tab that the person opens from an attached one is theirs.
  const isPersons = opener && !opener.watch && Date.now() < opener.touchedAt + ACTIVATION_MS;
  if (!isPersons && (opener || offspring.has(sourceTabId))) offspring.add(tabId);
  unproven.delete(tabId);
  if (opener && !isPersons) {
    const adopting = adopt(opener, tabId, url).finally(() => adoptions.delete(tabId));
    adoptions.set(tabId, adopting.catch(ignore));
  } else if (driven.get(sourceTabId)?.isAbandoned) driven.set(tabId, { actedAt: 0, isAbandoned: true });
  await updateBlocking();
}

/** A form or a link can name a popup that is open already. Its request is then the opener's action's too. @param {number} tabId @param {string} url */
function noteReuse(tabId, url) {
  const opener = attachedTabs.get(openers.get(tabId) ?? -1);
  const popup = attachedTabs.get(tabId);
  if (!opener?.watch?.document || !popup || popup.watch || opener.watch.popups.has(tabId)) return;
  opener.watch.popups.set(tabId, url);
  driven.set(tabId, { actedAt: 0, opener: opener.id });
  tellOfPopup(opener, tabId);
}

/** When Chrome last told which of a tab's navigations was blocked. @type {Map<number, number>} */
const blockedAt = new Map();

/** The error page may come before that word, and only then is it known whether the request is made again. @param {number} tabId @param {number} since */
export async function whenBlockIsTold(tabId, since) {
  const deadline = Date.now() + ERROR_PAGE_MS;
  while ((blockedAt.get(tabId) ?? 0) < since && Date.now() < deadline)
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}

/** A reload repeats the request only once its error page stands. @param {number} tabId @param {string} url */
async function showsErrorFor(tabId, url) {
  const deadline = Date.now() + ERROR_PAGE_MS;
  while (Date.now() < deadline) {
    const tab = await chrome.tabs.get(tabId).catch(ignore);
    if (!tab) return false;
    if (tab.status === "complete" && !tab.pendingUrl && tab.url?.split("#")[0] === url.split("#")[0])
      return !!(await chrome.webNavigation.getFrame({ tabId, frameId: 0 }))?.errorOccurred;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  return false;
}

/** Only the debugger can send a form again without Chrome's asking the person. @param {number} tabId @param {string} method */
async function reloadPersons(tabId, method) {
  if (READING_METHOD.test(method)) return chrome.tabs.reload(tabId);
  await chrome.debugger.attach({ tabId }, "1.3");
  await chrome.debugger
    .sendCommand({ tabId }, "Page.reload")
    .finally(() => chrome.debugger.detach({ tabId }));
}

/** @param {number} tabId @param {string} method @param {string} url */
async function reload(tabId, method, url) {
  if (!(await showsErrorFor(tabId, url))) return false;
  await adoptions.get(tabId);
  const tab = attachedTabs.get(tabId);
  await tab?.regain();
  unproven.delete(tabId);
  await updateBlocking();
  const isWrite = !READING_METHOD.test(method);
  if (isWrite && (isReadOnly(tabId) || (isGuarded(tabId) && !tab?.isIntercepting))) return false;
  if (blocksGets(tabId)) return false;
  retried.set(tabId, { method, url });
  if (tab?.watch) {
    tab.watch.loadError = "";
    tab.watch.loads.set(0, { stage: "requested", since: Date.now() });
  }
  await (tab?.hasDebugger ? tab.send("Page.reload") : reloadPersons(tabId, method));
  return true;
}

/**
 * Makes a tab's blocked navigation again, with the same body, origin and cookies, if it can now be held
 * or need not be. That also serves a form whose page lost the debugger. Returns whether it did.
 * @param {number} tabId @param {string} method @param {string} url
 */
export function loadAgain(tabId, method, url) {
  blockedAt.set(tabId, Date.now());
  const isOurs = empty.has(tabId) || (READING_METHOD.test(method) ? blocksGets : isGuarded)(tabId);
  if (!isOurs || retried.delete(tabId)) return false;
  const reloading = reload(tabId, method, url).catch(() => false);
  reloads.set(tabId, reloading);
  return reloading.finally(() => reloads.delete(tabId));
}

/** Those that still go by their opener. */
export function recallPopups() {
  for (const [tabId, { opener }] of driven)
    if (opener !== undefined && attachedTabs.has(tabId)) notify("popupRecalled", { tabId, openerId: opener });
}

export function followPopups() {
  const { tabs, webNavigation } = chrome;
  tabs.onCreated.addListener(({ id = -1 }) => {
    empty.add(id);
    if (!offspring.has(id)) unproven.add(id);
  });
  tabs.onRemoved.addListener((id) => {
    for (const known of [unproven, offspring, empty, retried, openers, blockedAt]) known.delete(id);
  });
  webNavigation.onCreatedNavigationTarget.addListener(opened);
  webNavigation.onBeforeNavigate.addListener(async ({ tabId, frameId, url }) => {
    if (!frameId) noteReuse(tabId, url);
    if (!unproven.has(tabId)) return;
    // If it is a popup, Chrome says so before it answers this.
    await tabs.get(tabId).catch(ignore);
    unproven.delete(tabId);
    await updateBlocking();
  });
  webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
    if (frameId || url === "about:blank") return;
    for (const known of [empty, retried]) known.delete(tabId);
  });
  webNavigation.onErrorOccurred.addListener(({ tabId, frameId, error }) => {
    const request = retried.get(tabId);
    if (frameId || !request || error !== "net::ERR_ABORTED") return;
    retried.delete(tabId);
    // Chrome closes a new tab whose address turns out to be a download, but not one that shows an error.
    if (empty.has(tabId) && READING_METHOD.test(request.method)) tabs.remove(tabId).catch(ignore);
  });
}
