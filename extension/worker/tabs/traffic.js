/** An attached tab's requests and console messages: for settling, and for its logs. */
import { bodyOf } from "../interception/bodies.js";
import { MARKS } from "../interception/page-fetch.js";
import { notify } from "../link/socket.js";
import { forgetResponses, noteResponse } from "./fetched.js";

/** @typedef {import("../input/watch.js").Request} Request */

const FLUSH_MS = 100;
/** A page that floods its console must not flood the link. */
const MAX_BATCH = 100;
const MAX_TEXT = 2000;
const MAX_HABIT_BODY = 2000;
const MAX_TRACKED = 500;
const WORKER_SCRIPT_MS = 250;

/** @typedef {{open: Map<string, Request & {loader: string, source: string, load?: Protocol.PageLoad}>, unprompted: Map<string, {times: number, body?: string}>, batch: Protocol.LogEntry[], dropped: number}} Ledger */

/** @type {WeakMap<AttachedTab, Ledger>} */
const ledgers = new WeakMap();

/** @param {AttachedTab} tab */
function ledgerOf(tab) {
  /** @type {Ledger} */
  const ledger = ledgers.get(tab) ?? { open: new Map(), unprompted: new Map(), batch: [], dropped: 0 };
  ledgers.set(tab, ledger);
  return ledger;
}

/** @param {AttachedTab} tab */
export function flushLog(tab) {
  const ledger = ledgerOf(tab);
  const entries = ledger.batch.splice(0);
  if (ledger.dropped) {
    entries.push({
      kind: "console",
      at: Date.now() / 1000,
      level: "warning",
      text: `(${ledger.dropped} entries left out)`,
    });
  }
  ledger.dropped = 0;
  if (entries.length) notify("log", { tabId: tab.id, entries });
}

/** @param {AttachedTab} tab @param {Omit<Protocol.LogEntry, "at">} entry */
export function log(tab, entry) {
  const ledger = ledgerOf(tab);
  if (!ledger.batch.length) setTimeout(flushLog, FLUSH_MS, tab);
  if (ledger.batch.length >= MAX_BATCH) ledger.dropped++;
  else ledger.batch.push({ at: Date.now() / 1000, ...entry, text: entry.text.slice(0, MAX_TEXT) });
}

/** @param {Map<string, unknown>} map */
function trim(map) {
  if (map.size > MAX_TRACKED) map.delete(map.keys().next().value ?? "");
}

/** @param {any} request A document's. @returns {Protocol.PageLoad} */
function loadOf(request) {
  const [, contentType = ""] =
    Object.entries(request.headers).find(([name]) => /^content-type$/i.test(name)) ?? [];
  return { method: request.method, url: request.url, contentType, ...bodyOf(request, contentType) };
}

/** @param {AttachedTab} tab @param {any} params Of Network.requestWillBeSent. */
export function requestSent(
  tab,
  { documentURL, requestId, loaderId, request, type, redirectResponse, wallTime },
) {
  const { open } = ledgerOf(tab);
  if (redirectResponse?.statusText === MARKS.revived) return;
  if (redirectResponse) {
    responseReceived(tab, { requestId, response: redirectResponse });
    requestEnded(tab, { requestId });
  }
  if (request.url.startsWith("data:")) return;
  const { method, url } = request;
  const tracked = {
    method,
    url,
    resource: type,
    startedAt: Math.round(wallTime * 1000),
    habitual: isHabitual(tab, request),
    body: shortBody(request),
    loader: loaderId,
    source: documentURL,
    load: type === "Document" ? loadOf(request) : undefined,
  };
  open.set(requestId, tracked);
  trim(open);
  // The end of a worker's script is told to that worker's debugger, which a shared one never has.
  if (type === "Script" && !loaderId) setTimeout(requestEnded, WORKER_SCRIPT_MS, tab, { requestId });
  if (tab.watch) tab.watch.noteRequest(tracked);
  else noteUnprompted(tab, tracked);
}

/** @param {AttachedTab} tab @param {string} requestId */
export const startOf = (tab, requestId) => ledgerOf(tab).open.get(requestId)?.startedAt;

/** The ids of the calls that a page's scripts have started since then. @param {AttachedTab} tab @param {number} since */
export const unansweredSince = (tab, since) =>
  [...ledgerOf(tab).open].flatMap(([id, { resource, startedAt, status }]) =>
    /^(XHR|Fetch|Ping)$/.test(resource) && startedAt >= since && !status ? id : [],
  );

/** An address that the page keeps asking for by itself is not waited for. @param {AttachedTab} tab @param {Request} request */
export function noteUnprompted(tab, request) {
  const { unprompted } = ledgerOf(tab);
  const times = (unprompted.get(kindOf(request))?.times ?? 0) + 1;
  unprompted.set(kindOf(request), { times, body: request.body });
  trim(unprompted);
}

/** @param {{method: string, url: string}} request */
const kindOf = ({ method, url }) => `${method} ${url.split("?")[0]}`;

/** @param {AttachedTab} tab @param {{method: string, url: string}} request */
const isHabitual = (tab, request) => (ledgerOf(tab).unprompted.get(kindOf(request))?.times ?? 0) > 1;

/**
 * An input may send to an address that the page also uses by itself, so during one the body must be the same.
 * @param {AttachedTab} tab @param {{method: string, url: string, postData?: string}} request
 */
export function isOwnHabit(tab, request) {
  const body = shortBody(request);
  const isSame = body !== undefined && body === ledgerOf(tab).unprompted.get(kindOf(request))?.body;
  return isHabitual(tab, request) && (isSame || !tab.watch);
}

/** @param {{postData?: string, hasPostData?: boolean}} request */
function shortBody({ postData, hasPostData }) {
  if (!hasPostData) return "";
  return postData && postData.length < MAX_HABIT_BODY ? postData : undefined;
}

/** @param {AttachedTab} tab @param {any} params Of Network.responseReceived. @param {string} [sessionId] */
export function responseReceived(tab, params, sessionId) {
  const { requestId, response } = params;
  const request = ledgerOf(tab).open.get(requestId);
  if (!request) return;
  if (response.statusText === MARKS.restart || response.statusText === MARKS.revived) {
    // The request that takes its place is the one to tell of.
    ledgerOf(tab).open.delete(requestId);
    return tab.watch?.forgetRequest(request);
  }
  request.status = response.status;
  noteResponse(tab, params, request.method, sessionId);
  // A body that the page never reads never finishes, and neither does a stream.
  const isEndless = response.mimeType === "text/event-stream";
  if (request.resource === "Fetch") setTimeout(requestEnded, isEndless ? 0 : 500, tab, { requestId });
}

/** @param {AttachedTab} tab @param {{requestId: string, errorText?: string}} params */
export function requestEnded(tab, { requestId, errorText }) {
  const { open } = ledgerOf(tab);
  const request = open.get(requestId);
  if (!request) return;
  open.delete(requestId);
  Object.assign(request, {
    done: true,
    endedAt: Date.now(),
    error: request.status ? undefined : errorText,
  });
  const { method, url, status, error, resource, startedAt } = request;
  log(tab, {
    kind: "network",
    text: url,
    source: request.source,
    chain: requestId,
    method,
    status,
    error,
    resource,
    durationMs: Date.now() - startedAt,
  });
  tab.changed();
}

/** The requests of a page that has been left never report an end. @param {AttachedTab} tab @param {string} loader The new page's. */
export function pageReplaced(tab, loader) {
  ledgerOf(tab).unprompted.clear();
  forgetResponses(tab);
  tab.loads++;
  // A document's request has the id of its loader.
  tab.loadedBy = ledgerOf(tab).open.get(loader)?.load ?? null;
  for (const [requestId, request] of ledgerOf(tab).open)
    if (request.loader !== loader) requestEnded(tab, { requestId });
}

/** @param {any} value A RemoteObject. @returns {string} */
export function showValue(value) {
  if ("value" in value) return typeof value.value === "string" ? value.value : JSON.stringify(value.value);
  if (!value.preview || value.subtype === "error") return value.description ?? value.type;
  /** @type {{name: string, value: string}[]} */
  const properties = value.preview.properties;
  if (value.subtype === "array") return `[${properties.map((property) => property.value).join(", ")}]`;
  return `{${properties.map((property) => `${property.name}: ${property.value}`).join(", ")}}`;
}
