/**
 * Holds a page's writes until the bridge decides. A hold fails open: Chrome sends whatever is still
 * held when the debugger detaches. So everything that may end in a detach drops them first.
 */
import { Fault, ignore } from "../fault.js";
import { isLinked, notify } from "../link/socket.js";

/** What the bridge wants done about writes. Kept in storage, since the worker can die at any time. */
export const interception = {
  /** Hold them for the bridge to decide. */
  hold: false,
  /** Block them outright. */
  block: false,
  /** Attached tabs that are the person's for now. @type {number[]} */
  exempt: [],
  /** Tabs whose writes are held even without `hold`. @type {number[]} */
  alsoHold: [],
  /** @type {Promise<unknown>} */
  ready: chrome.storage.session.get("interception").then((stored) => {
    Object.assign(interception, stored.interception);
  }),
};

/** @param {number} tabId */
export const isHolding = (tabId) => interception.hold || interception.alsoHold.includes(tabId);

/** @param {Protocol.SetInterception} wanted */
export async function storeInterception(wanted) {
  await interception.ready;
  Object.assign(interception, wanted);
  await chrome.storage.session.set({ interception: wanted });
}

/**
 * @typedef {object} HeldWrite
 * @property {number} tabId
 * @property {string} requestId
 * @property {number} heldAt
 * @property {string} [sessionId]
 * @property {string} [networkId]
 * @property {boolean} [stalled] It waits for a person, so nothing should wait for it.
 */

export const READING_METHOD = /^(GET|HEAD|OPTIONS)$/;
const MAX_BODY = 1 << 20;

/** @type {Map<string, HeldWrite>} */
const writes = new Map();

const remember = () => chrome.storage.session.set({ writes: [...writes.values()] });

/** @param {HeldWrite} write @param {boolean} send */
function conclude({ tabId, sessionId, requestId }, send) {
  const target = { tabId, sessionId };
  return send
    ? chrome.debugger.sendCommand(target, "Fetch.continueRequest", { requestId })
    : chrome.debugger.sendCommand(target, "Fetch.failRequest", { requestId, errorReason: "Aborted" });
}

/** Holds outlive the worker, but their cards went with its link. */
export async function dropInheritedWrites() {
  /** @type {{writes?: HeldWrite[]}} */
  const stored = await chrome.storage.session.get("writes");
  await Promise.all((stored.writes ?? []).map((write) => conclude(write, false).catch(ignore)));
}

/** @param {{bytes?: string}[]} entries @returns {Pick<Protocol.WriteHeld, "body" | "complete">} */
function bodyOf(entries) {
  const bytes = entries.map((entry) => atob(entry.bytes ?? "")).join("");
  return {
    body: btoa(bytes.slice(0, MAX_BODY)),
    complete: bytes.length <= MAX_BODY && entries.every((entry) => entry.bytes !== undefined),
  };
}

/** @param {{id: number}} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
export async function requestPaused(tab, { requestId, networkId, request, resourceType }, sessionId) {
  const write = { tabId: tab.id, requestId, sessionId, networkId, heldAt: Date.now() };
  if (READING_METHOD.test(request.method)) return conclude(write, true);
  await interception.ready;
  if (!isHolding(tab.id) || !isLinked()) return conclude(write, !isHolding(tab.id));
  const id = `${tab.id}:${sessionId}:${requestId}`;
  writes.set(id, write);
  remember();
  const headers = new Headers(request.headers);
  notify("write", {
    id,
    tabId: tab.id,
    method: request.method,
    url: request.url,
    resource: resourceType,
    contentType: headers.get("content-type") ?? "",
    authorized: headers.has("authorization"),
    ...bodyOf(request.postDataEntries ?? (request.hasPostData ? [{}] : [])),
  });
}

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
  const gone = new Fault("changed", "The page had already given the request up, so it was not sent.");
  if (!write) throw gone;
  await conclude(write, send).catch(() => Promise.reject(gone));
  return write;
}

/** @param {string} id */
export function stallWrite(id) {
  const write = writes.get(id);
  if (write) write.stalled = true;
  return write;
}

/** @param {number} tabId */
export const hasHeldWrite = (tabId) => [...writes.values()].some((write) => write.tabId === tabId);

/** @param {number} tabId @param {number} since */
export const hasStalledWrite = (tabId, since) =>
  [...writes.values()].some((write) => write.tabId === tabId && write.stalled && write.heldAt >= since);

/**
 * @param {(write: HeldWrite) => boolean} applies
 * @param {Protocol.WriteEnded["fate"]} fate `escaped` once the debugger has gone, and the hold with it.
 */
export function dropWrites(applies, fate = "blocked") {
  const dropping = [...writes].filter(([, write]) => applies(write));
  return Promise.all(
    dropping.map(async ([id, write]) => {
      take(id);
      if (fate === "blocked") await conclude(write, false).catch(ignore);
      notify("writeEnded", { id, tabId: write.tabId, fate });
    }),
  );
}
