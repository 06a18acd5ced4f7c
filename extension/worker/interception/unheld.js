/** Tells the bridge of each write that met no hold: one that a rule blocked, and one that was sent. */
import { notify } from "../link/socket.js";
import { attachedTabs } from "../tabs/attached.js";
import { afterBlocking, blocksGets, gapIn, isGuarded, isReadOnly, tabBehind, unproven } from "./blocking.js";
import { bodyOf } from "./bodies.js";
import { driven } from "./driven.js";
import { loadAgain } from "./popups.js";
import { interception, isHolding, READING_METHOD } from "./writes.js";

const BLOCKED = "net::ERR_BLOCKED_BY_CLIENT";
const MAX_TRACKED = 500;
/** A write that has started reaches its hold within this time, unless it never will. */
const REACHING_MS = 1000;
const JUST_MS = 30;
const POLL_MS = 2;
/** @type {Record<string, string>} */
const RESOURCES = { main_frame: "Document", sub_frame: "Document", ping: "Ping", xmlhttprequest: "Fetch" };

/**
 * @typedef {object} Sighting A write that Chrome has started.
 * @property {chrome.webRequest.OnBeforeRequestDetails} details
 * @property {number} seenAt
 * @property {Headers} headers
 * @property {"started" | "paused" | "handled" | "reported"} stage
 */

/** By Chrome's id of the request. @type {Map<string, Sighting>} */
const sightings = new Map();

/** A shared or a service worker belongs to no tab. @param {{tabId: number, initiator?: string}} details */
const tabOf = ({ tabId, initiator }) => (tabId < 0 ? tabBehind(initiator) : tabId);

/** @param {Sighting["details"]} details @returns {Sighting} */
const sightingOf = (details) => ({ details, seenAt: Date.now(), headers: new Headers(), stage: "started" });

/** @param {chrome.webRequest.OnBeforeRequestDetails} details @returns {undefined} */
function started(details) {
  const tabId = tabOf(details);
  if (READING_METHOD.test(details.method) || tabId === undefined || sightings.has(details.requestId)) return;
  if (!attachedTabs.has(tabId) && !driven.has(tabId) && !unproven.has(tabId) && !isReadOnly(tabId)) return;
  sightings.set(details.requestId, sightingOf(details));
  if (sightings.size > MAX_TRACKED) sightings.delete(sightings.keys().next().value ?? "");
}

/** @param {chrome.webRequest.OnSendHeadersDetails} details */
function leaving({ requestId, requestHeaders = [], tabId }) {
  const sighting = sightings.get(requestId);
  if (!sighting) return;
  for (const { name, value = "" } of requestHeaders)
    if (/^(content-type|authorization)$/i.test(name)) sighting.headers.set(name, value);
  // With a debugger, the hold comes after this. Without one, the server's answer need not be waited for.
  if (attachedTabs.get(tabId)?.hasDebugger === false && !driven.get(tabId)?.isAdopting)
    report(sighting, true);
}

/** Chrome gives a form's fields already decoded. @param {Sighting} sighting */
function contentOf({ details: { requestBody }, headers }) {
  const fields = Object.entries(requestBody?.formData ?? {}).flatMap(([name, values]) =>
    values.map((value) => [name, typeof value === "string" ? value : ""]),
  );
  const isForm = !!requestBody?.formData;
  const contentType = isForm ? "application/x-www-form-urlencoded" : (headers.get("content-type") ?? "");
  /** @param {ArrayBuffer} buffer */
  const encode = (buffer) =>
    btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));
  const postDataEntries = isForm
    ? [{ bytes: btoa(String(new URLSearchParams(fields))) }]
    : requestBody?.raw?.map(({ bytes }) => (bytes ? { bytes: encode(bytes) } : {}));
  return { contentType, ...bodyOf({ hasPostData: !!requestBody, postDataEntries }, contentType) };
}

/** @param {Sighting} sighting @param {boolean} sent */
function report(sighting, sent) {
  const { method, url, type, tabId: ownTab } = sighting.details;
  const tabId = tabOf(sighting.details) ?? -1;
  if (sighting.stage !== "started") return;
  sighting.stage = "reported";
  if (!sent && isReadOnly(tabId)) return notify("blocked", { tabId, method, url });
  const gap = gapIn(tabId) ?? (ownTab < 0 ? "worker" : driven.get(tabId)?.opener ? "popup" : "debugger");
  if (sent ? !driven.has(tabId) || !isHolding(tabId) : !isGuarded(tabId)) return;
  const [resource, authorized] = [RESOURCES[type] ?? "Other", sighting.headers.has("authorization")];
  notify("unheld", { tabId, method, url, resource, authorized, ...contentOf(sighting), sent, gap });
}

/** @param {{requestId: string}} details @returns {undefined} */
function answered({ requestId }) {
  const sighting = sightings.get(requestId);
  if (sighting) report(sighting, true);
}

/** @param {chrome.webRequest.OnErrorOccurredDetails} details */
async function failed(details) {
  const { requestId, error, tabId, type, method, url } = details;
  const isBlockedGet = error === BLOCKED && method === "GET" && blocksGets(tabId);
  const sighting = isBlockedGet ? sightingOf(details) : sightings.get(requestId);
  sightings.delete(requestId);
  if (error !== BLOCKED) {
    // The server may have had it all the same.
    if (sighting && tabId < 0 && error !== "net::ERR_ABORTED") report(sighting, true);
    return;
  }
  if (type === "main_frame" && (await loadAgain(tabId, method, url))) return;
  if (sighting) report(sighting, false);
}

/**
 * Notes that the debugger has a write, for as long as `handle` takes to deal with it.
 * @template T @param {{method: string, url: string}} request
 * @param {(documentId: string | undefined) => Promise<T> | T} handle
 */
export async function whileHandling({ method, url }, handle) {
  const isIt = (/** @type {Sighting} */ { stage, details }) =>
    stage === "started" && details.method === method && details.url.split("#")[0] === url;
  const sighting = READING_METHOD.test(method) ? undefined : sightings.values().find(isIt);
  if (!sighting) return handle(undefined);
  sighting.stage = "paused";
  try {
    return await handle(sighting.details.documentId);
  } finally {
    sighting.stage = "handled";
  }
}

/**
 * Resolves once each write that the tab has started is out of a detach's reach.
 * @param {number} tabId @param {number} startingMs How long to wait for one, unless one has only just started.
 */
export async function writesReachedHold(tabId, startingMs) {
  const askedAt = Date.now();
  const own = () => sightings.values().filter(({ details }) => tabOf(details) === tabId);
  const isAwaited = () =>
    Date.now() < askedAt + startingMs && !own().some(({ seenAt }) => seenAt > askedAt - JUST_MS);
  const isOnItsWay = (/** @type {Sighting} */ { stage, seenAt }) =>
    /^(started|paused)$/.test(stage) && Date.now() < seenAt + REACHING_MS;
  while (isAwaited() || own().some(isOnItsWay)) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}

/** @param {{requestId: string}} details */
const forget = ({ requestId }) => void sightings.delete(requestId);

let isListening = false;

/** These hear every tab's requests, so they are on only while there may be something to tell. */
function listenIfNeeded() {
  const isNeeded = interception.hold || interception.block || interception.alsoHold.length > 0;
  if (isNeeded === isListening) return;
  isListening = isNeeded;
  const { onBeforeRequest, onSendHeaders, onHeadersReceived, onCompleted, onErrorOccurred } =
    chrome.webRequest;
  if (!isNeeded) {
    onBeforeRequest.removeListener(started);
    onSendHeaders.removeListener(leaving);
    onHeadersReceived.removeListener(answered);
    onCompleted.removeListener(forget);
    onErrorOccurred.removeListener(failed);
    return sightings.clear();
  }
  /** @type {chrome.webRequest.RequestFilter} */
  const filter = {
    urls: ["http://*/*", "https://*/*"],
    types: ["main_frame", "sub_frame", "xmlhttprequest", "ping", "other"],
  };
  onBeforeRequest.addListener(started, filter, ["requestBody"]);
  onSendHeaders.addListener(leaving, filter, ["requestHeaders"]);
  onHeadersReceived.addListener(answered, filter);
  onCompleted.addListener(forget, filter);
  onErrorOccurred.addListener(failed, filter);
}

export const followUnheld = () => afterBlocking.push(listenIfNeeded);
