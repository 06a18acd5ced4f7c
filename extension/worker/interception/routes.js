/**
 * Tells the bridge that a page has changed its route, which ends the check of a link. A request reaches its
 * hold a moment after it starts, so the word waits for those that started first, and later writes wait for it.
 */
import { notify } from "../link/socket.js";
import { unansweredSince } from "../tabs/traffic.js";
import { driven } from "./driven.js";
import { submitMessages } from "./messages.js";
import { READING_METHOD } from "./writes.js";

const REACHING_MS = 2000;
const POLL_MS = 5;
const MAX_SORTED = 1000;

/** The debugger's ids of the requests that have been passed, or put to the bridge. @type {Set<string>} */
const sorted = new Set();
/** @type {WeakMap<AttachedTab, {earlier: string[], told: Promise<void>}>} */
const changes = new WeakMap();

/** @param {AttachedTab} tab @param {() => string[]} awaited */
async function tellAfter(tab, awaited) {
  const deadline = Date.now() + REACHING_MS;
  while (awaited().length) {
    // Unsaid, it leaves the check on.
    if (Date.now() > deadline) return;
    await tab.nextChange(POLL_MS);
  }
  notify("pageLeft", { tabId: tab.id, newDocument: false });
}

/** @param {AttachedTab} tab */
export function routeChanged(tab) {
  submitMessages(tab);
  const actedAt = Math.min(driven.get(tab.id)?.actedAt ?? Infinity, tab.watch?.startedAt ?? Infinity);
  const unsorted = () => unansweredSince(tab, actedAt).filter((id) => !sorted.has(id));
  const earlier = unsorted();
  changes.set(tab, { earlier, told: tellAfter(tab, () => unsorted().filter((id) => earlier.includes(id))) });
}

/**
 * @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string | undefined} sessionId
 * @param {() => unknown} sort Passes the request, or holds it.
 */
export async function inTurn(tab, { networkId, request }, sessionId, sort) {
  const change = changes.get(tab);
  // A service worker may be passing on an earlier one.
  const isOwnWrite = !sessionId && !READING_METHOD.test(request.method);
  if (change && isOwnWrite && !change.earlier.includes(networkId)) await change.told;
  try {
    await sort();
  } finally {
    sorted.add(networkId);
    if (sorted.size > MAX_SORTED) sorted.delete(sorted.values().next().value ?? "");
  }
}
