/** Holds a page's writes until the bridge decides. They are parked, so a hold that breaks sends nothing. */
import { Fault, ignore } from "../fault.js";
import { isLinked, notify } from "../link/socket.js";
import { startOf } from "../tabs/traffic.js";
import { bodyOf } from "./bodies.js";
import { driven, goesBy } from "./driven.js";
import { detailsOfGet, mayChange, overrideIn } from "./gets.js";
import { hasRevivingRequest, ParkedRequest, resumeParked } from "./parking.js";
import { noteSent, noteUnsent } from "./retries.js";
import { mayBeSealed } from "./seal.js";

/** With no word from a bridge, nothing is held or blocked. */
export const NO_INTERCEPTION = {
  /** Hold them for the bridge to decide. */
  hold: false,
  /** Block them outright. */
  block: false,
  /** Attached tabs that are the person's for now. @type {number[]} */
  exempt: [],
  /** Tabs whose writes are held even without `hold`. @type {number[]} */
  alsoHold: [],
  /** Those of them that work under a plan. @type {number[]} */
  inJobs: [],
  /** Tabs whose latest action may send what cannot be held. @type {number[]} */
  excused: [],
  /** Those of them in which that action's writes are not held at all. @type {number[]} */
  waived: [],
};

/** What the bridge wants done about writes. Kept in storage, since the worker can die at any time. */
export const interception = {
  ...NO_INTERCEPTION,
  /** @type {Promise<unknown>} */
  ready: chrome.storage.session.get("interception").then((stored) => {
    Object.assign(interception, stored.interception);
  }),
};

/** @param {number} tabId */
export const isHolding = (tabId) => interception.hold || goesBy(interception.alsoHold, tabId);

/** No rule can tell a GET that changes something, so read-only mode holds those, and the bridge drops them. @param {number} tabId */
export const guardsGets = (tabId) =>
  isHolding(tabId) || (interception.block && !interception.exempt.includes(tabId));

/** @param {Protocol.SetInterception} wanted */
export async function storeInterception(wanted) {
  await interception.ready;
  Object.assign(interception, wanted);
  await chrome.storage.session.set({ interception: wanted });
}

/**
 * @typedef {object} HeldWrite
 * @property {number} tabId
 * @property {Pick<ParkedRequest, "requestId" | "hasEnded" | "send" | "abort">} parked
 * @property {number} heldAt
 * @property {any} [request] As the debugger gave it.
 * @property {string} [sessionId]
 * @property {string} [networkId]
 * @property {object} [realm] For messages on a connection: the realm that keeps them.
 * @property {boolean} [stalled] It waits for a person, so nothing should wait for it.
 */

export const READING_METHOD = /^(GET|HEAD|OPTIONS)$/;
const LEAVING_MS = 1000;
const CHECK_MS = 1000;
const PARTING_MS = 5000;
const CROSSING_MS = 500;

/** @type {Map<string, HeldWrite>} */
const writes = new Map();

function remember() {
  const requests = [...writes.values()].filter(({ realm }) => !realm);
  const ids = requests.map(({ tabId, sessionId, parked }) => ({
    target: { tabId, sessionId },
    requestId: parked.requestId,
  }));
  return chrome.storage.session.set({ writes: ids });
}

/** Holds outlive the worker, but their cards went with its link. Aborting one leaves its form in place. */
export async function dropInheritedWrites() {
  /** @type {{writes?: {target: chrome.debugger.DebuggerSession, requestId: string}[]}} */
  const stored = await chrome.storage.session.get("writes");
  const aborting = (stored.writes ?? []).map(async ({ target, requestId }) =>
    chrome.debugger.sendCommand(target, "Fetch.failRequest", { requestId, errorReason: "Aborted" }),
  );
  await Promise.allSettled(aborting);
}

/** A page that is left takes its requests along, so a load waits for those that may be about to pass. @param {AttachedTab} tab */
async function letWritesLeave(tab) {
  const deadline = Date.now() + LEAVING_MS;
  const earlier = [...writes].filter(([, write]) => write.tabId === tab.id);
  const isUndecided = () => earlier.some(([id, write]) => writes.has(id) && !write.stalled);
  while ((isUndecided() || hasRevivingRequest(tab)) && Date.now() < deadline) await tab.nextChange(10);
}

/** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
export async function requestPaused(tab, params, sessionId) {
  if (resumeParked(tab, params, sessionId)) return;
  const { requestId, request } = params;
  await interception.ready;
  // No other scheme reaches a server.
  const reads = READING_METHOD.test(request.method);
  const isWeb = /^https?:/.test(request.url);
  const [isGuarded, isDriven] = [guardsGets(tab.id), driven.has(tab.id)];
  const isTelling = isWeb && reads && mayChange(tab, params, isGuarded || isDriven);
  const isHeld = reads ? isTelling && isGuarded : isWeb && isHolding(tab.id);
  const isCommit = tab.loadCommits && params.resourceType === "Document";
  if (isCommit) tab.loadCommits = false;
  if (reads && !isHeld && params.resourceType === "Document") await letWritesLeave(tab);
  if (!isHeld) {
    const isWrite = !reads && isWeb;
    const passing =
      isWrite && mayBeSealed(tab.id, startOf(tab, params.networkId))
        ? passUnsealed(tab, params, sessionId)
        : tab.send("Fetch.continueRequest", { requestId }, sessionId);
    const isAgents = isCommit || isTelling || (isWrite && (isDriven || tab.isTaught));
    if (isAgents && !params.redirectedRequestId)
      notify("passed", { ...detailsOf(tab, params), suspect: reads && detailsOfGet(tab, params).suspect });
    return passing;
  }
  if (!isLinked()) return tab.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }, sessionId);
  return hold(tab, params, sessionId);
}

/** Only a release takes a seal off. @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
async function passUnsealed(tab, params, sessionId) {
  const parked = new ParkedRequest(tab, params, sessionId);
  // Not awaited: a page that waits at its checkpoint follows no redirect.
  if ((await parked.park()) === "parked") parked.send().catch(ignore);
}

/** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. */
function detailsOf(tab, { request, resourceType, networkId }) {
  const headers = new Headers(request.headers);
  const contentType = headers.get("content-type") ?? "";
  return {
    tabId: tab.id,
    method: request.method,
    url: request.url,
    resource: resourceType,
    chain: networkId,
    contentType,
    override: overrideIn(request.headers),
    authorized: headers.has("authorization"),
    ...bodyOf(request, contentType),
    startedAt: Date.now() / 1000,
    fromPostedPage: (tab.loadedBy?.method ?? "GET") !== "GET",
  };
}

/**
 * Just as one page gives way to the next, Chrome may put the first one's write down to the second.
 * Its referrer then tells. A beacon whose referrer does not is taken for the first one's.
 * @param {AttachedTab["arrival"]} arrival @param {{headers: Record<string, string>}} request @param {string} resourceType
 */
export function crossedLoad({ at, from, url }, { headers }, resourceType) {
  if (Date.now() > at + CROSSING_MS) return false;
  const referrer = new Headers(headers).get("referer");
  return resourceType === "Ping" ? referrer !== url || from === url : referrer === from && from !== url;
}

/**
 * Whether a write comes from a page that has been left. If that was for another site, Chrome may not name
 * its document, and nothing is there to take the request up again later.
 * @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId]
 */
async function departureOf(tab, { request, resourceType, documentId }, sessionId) {
  const mayBeLastPages = resourceType !== "Document" && crossedLoad(tab.arrival, request, resourceType);
  const frames = await chrome.webNavigation.getAllFrames({ tabId: tab.id }).catch(ignore);
  const origin = new Headers(request.headers).get("origin");
  const isPages = !!origin && resourceType !== "Document" && !tab.serviceWorkers.has(sessionId ?? "");
  const present = frames?.filter(({ documentLifecycle }) => documentLifecycle === "active");
  const isOfNoFrame = isPages && !!present?.every(({ url }) => URL.parse(url)?.origin !== origin);
  const hasJustLeft = (!!tab.watch && !tab.watch.document) || Date.now() < tab.leftAt + PARTING_MS;
  return {
    parting: documentId ? tab.leftDocuments.has(documentId) : isOfNoFrame && hasJustLeft,
    outlivedPage: documentId
      ? !present?.some((frame) => frame.documentId === documentId) || mayBeLastPages
      : resourceType === "Ping" || isOfNoFrame || mayBeLastPages,
    stranded: isOfNoFrame && origin !== "null",
  };
}

/** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
async function hold(tab, params, sessionId) {
  const { requestId, networkId, request } = params;
  const id = `${tab.id}:${sessionId}:${requestId}`;
  const parked = new ParkedRequest(tab, params, sessionId);
  const parking = parked.park();
  const [details, loads] = [detailsOf(tab, params), tab.loads];
  writes.set(id, { tabId: tab.id, parked, request, sessionId, networkId, heldAt: Date.now() });
  remember();
  const [fate, departure] = await Promise.all([parking, departureOf(tab, params, sessionId)]);
  if (fate !== "parked") take(id);
  // One that Chrome dropped with its page is lost to the agent just as one that could not be held.
  if (fate === "withdrawn" && !departure.stranded) return;
  notify("write", {
    id,
    ...details,
    habitual: params.habitual,
    // Chrome gives the origin as null once a redirect has crossed from one site to another.
    redirected:
      !!params.redirectedRequestId &&
      new Headers(request.headers).get("origin") === new URL(request.url).origin,
    ...(READING_METHOD.test(request.method) && detailsOfGet(tab, params)),
    escaped: fate === "escaped",
    ...departure,
    // The next page may have come while it was being parked.
    outlivedPage: departure.outlivedPage || tab.loads !== loads,
  });
  // It was dropped before the bridge had heard of it.
  if (!writes.has(id)) notify("writeEnded", { id, tabId: tab.id, lostDebugger: !tab.hasDebugger });
}

/** For what is held by other means than parking. @param {string} id @param {HeldWrite} write */
export const addWrite = (id, write) => writes.set(id, write);

/** @param {string} id @returns {HeldWrite | undefined} */
function take(id) {
  const write = writes.get(id);
  writes.delete(id);
  remember();
  return write;
}

/** @param {string} id @param {boolean} send Returns the write's tab. */
export async function releaseWrite(id, send) {
  const write = take(id);
  if (!write) throw new Fault("changed", "The hold had already ended, so the request was not sent.");
  if (send && write.stalled && write.request) noteSent(write.request);
  await (send ? write.parked.send() : write.parked.abort());
  return write;
}

/** No card should outlast its request. @param {string} id */
async function dropOnceEnded(id) {
  const write = writes.get(id);
  if (!write) return;
  if (await write.parked.hasEnded()) await dropWrites((other) => other === write);
  else setTimeout(dropOnceEnded, CHECK_MS, id);
}

/** @param {string} id */
export function stallWrite(id) {
  const write = writes.get(id);
  if (write && !write.stalled) setTimeout(dropOnceEnded, CHECK_MS, id);
  if (write?.request) noteUnsent(write.request);
  if (write) write.stalled = true;
  return write;
}

/** @param {number} tabId */
export const hasHeldWrite = (tabId) =>
  [...writes.values()].some((write) => write.tabId === tabId && !write.realm);

/** @param {number} tabId @param {number} since */
export const hasStalledWrite = (tabId, since) =>
  [...writes.values()].some((write) => write.tabId === tabId && write.stalled && write.heldAt >= since);

/** @param {(write: HeldWrite) => boolean} applies */
export function dropWrites(applies, lostDebugger = false) {
  const dropping = [...writes].filter(([, write]) => applies(write));
  return Promise.all(
    dropping.map(async ([id, write]) => {
      take(id);
      await write.parked.abort();
      notify("writeEnded", { id, tabId: write.tabId, lostDebugger });
    }),
  );
}
