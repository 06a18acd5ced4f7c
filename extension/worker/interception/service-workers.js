/** A service worker serves every tab of its site. This tells for which of them it sends a write. */
import { ignore } from "../fault.js";
import { attachedTabs } from "../tabs/attached.js";
import { driven } from "./driven.js";
import { isAnyTabUnknown } from "./popups.js";
import { addRealmScript, callRealm, realmsOf } from "./realms.js";
import { interception, isHolding, READING_METHOD } from "./writes.js";

const NAME = "relayed";
/** The requests of a page that has been left never report an end. */
const OPEN_MS = 600_000;
const MAX_OPEN = 500;
/** For how long after an input the worker may be doing what the page told it to. */
const BUSY_MS = 5000;
const ATTACHING_MS = 2000;
const OVERTAKING_MS = 2000;

/** @typedef {{method: string, url: string, referrer: string}} Relayed A page's write that the worker has taken on. */
/** @typedef {{tab: AttachedTab, key: string, body: string, at: number, isMatched?: boolean}} OpenWrite */

/** The attached tabs' own writes, by the debugger's id. @type {Map<string, OpenWrite>} */
const open = new Map();
/** The worker's writes that had no match. Its word can overtake that of the page. @type {{key: string, body: string, at: number}[]} */
let unmatched = [];

/** Runs in the page's world, and does something only in a service worker. */
function listRelayed() {
  const prototype = /** @type {any} */ (globalThis).FetchEvent?.prototype;
  /** @type {Set<Relayed>} */
  const relayed = new Set();
  if (prototype) {
    prototype.respondWith = new Proxy(prototype.respondWith, {
      /** @param {() => void} respondWith @param {{request: Request}} event @param {unknown[]} args */
      apply(respondWith, event, args) {
        Reflect.apply(respondWith, event, args);
        const { method, url, referrer } = event.request;
        if (method === "GET") return;
        const request = { method, url, referrer };
        const forget = () => relayed.delete(request);
        relayed.add(request);
        Promise.resolve(args[0]).then(forget, forget);
      },
    });
  }
  return { list: () => [...relayed] };
}

export const followServiceWorkers = () => addRealmScript({ name: NAME, install: listRelayed });

/** @param {string} url */
const unhashed = (url) => url.split("#")[0];
/** @param {{method: string, url: string}} request */
const keyOf = ({ method, url }) => `${method} ${unhashed(url)}`;
/** @param {{postDataEntries?: {bytes?: string}[]}} request */
const bytesOf = ({ postDataEntries = [] }) => postDataEntries.map(({ bytes }) => atob(bytes ?? "")).join("");

/** @param {AttachedTab} tab @param {any} params Of Network.requestWillBeSent. */
export function noteOwnRequest(tab, { requestId, request }) {
  if (READING_METHOD.test(request.method) || !tab.serviceWorkers.size) return;
  const [key, body, at] = [keyOf(request), bytesOf(request), Date.now()];
  const isMatched = unmatched.some(
    (early) => early.key === key && early.body === body && at < early.at + OVERTAKING_MS,
  );
  open.set(requestId, { tab, key, body, at, isMatched });
  if (open.size > MAX_OPEN) open.delete(open.keys().next().value ?? "");
}

/** @param {string} requestId */
export const forgetOwnRequest = (requestId) => open.delete(requestId);

/** The worker may have changed the body, so a write that has no match yet is taken to be this one. @param {any} request */
function ownWriteLike(request) {
  const [key, body] = [keyOf(request), bytesOf(request)];
  const like = [...open.values()].filter((write) => write.key === key && Date.now() < write.at + OPEN_MS);
  const same = like.find((write) => write.body === body);
  if (same) same.isMatched = true;
  else {
    const at = Date.now();
    unmatched = [...unmatched.filter((early) => at < early.at + OVERTAKING_MS), { key, body, at }];
  }
  return same ?? like.find((write) => !write.isMatched);
}

/** The addresses that the person's own tabs show. */
async function personsPages() {
  const tabs = await chrome.tabs.query({});
  const ids = tabs.map(({ id = -1 }) => id);
  const own = ids.filter(
    (id) => !driven.has(id) && (!attachedTabs.has(id) || interception.exempt.includes(id)),
  );
  const frames = await Promise.all(
    own.map((tabId) => chrome.webNavigation.getAllFrames({ tabId }).catch(ignore)),
  );
  return new Set(frames.flatMap((listed) => listed?.map(({ url }) => unhashed(url)) ?? []));
}

/** Only on evidence: the worker is answering a page that the person has open. @param {AttachedTab} tab @param {string} sessionId @param {any} request */
async function isPersons(tab, sessionId, request) {
  const realm = realmsOf(tab).find((known) => known.sessionId === sessionId);
  /** @type {Relayed[]} */
  const relayed = (realm && (await tab.bounded(callRealm(realm, NAME, "list"), 1000).catch(ignore))) ?? [];
  if (!relayed.length || isAnyTabUnknown()) return false;
  const pages = await personsPages();
  const isTheirs = (/** @type {Relayed} */ { referrer }) => pages.has(unhashed(referrer));
  const same = relayed.filter((other) => keyOf(other) === keyOf(request));
  const matched = [...open.values()].filter((write) => write.key === keyOf(request)).length;
  if (same.length) return same.length > matched && same.filter(isTheirs).length >= same.length - matched;
  // It goes to another address than the page asked for, or it is the worker's own.
  const isBusy = [...driven.values()].some(({ actedAt }) => Date.now() < actedAt + BUSY_MS);
  const keys = new Set([...open.values()].map((write) => write.key));
  return !isBusy && relayed.every((other) => isTheirs(other) && !keys.has(keyOf(other)));
}

/**
 * Whether a service worker's write is for this tab to hold or block. Each tab that is attached to the
 * worker is asked in turn, and when in doubt it falls to the one in which an agent acted last.
 * @param {AttachedTab} tab @param {string} sessionId @param {any} request
 */
export async function fallsTo(tab, sessionId, request) {
  const worker = tab.serviceWorkers.get(sessionId)?.targetId;
  // A session that has only just attached may not be asked at all.
  const isAttached = (/** @type {AttachedTab} */ other) =>
    other === tab ||
    other.serviceWorkers
      .values()
      .some(({ targetId, at }) => targetId === worker && Date.now() > at + ATTACHING_MS);
  const sender = ownWriteLike(request)?.tab;
  if (sender && isAttached(sender)) return sender === tab;
  if (!sender && (await isPersons(tab, sessionId, request))) return false;
  const actedAt = (/** @type {AttachedTab} */ other) => driven.get(other.id)?.actedAt ?? -1;
  const rivals = [...attachedTabs.values()].filter((other) => isHolding(other.id) && isAttached(other));
  return rivals.every((other) => actedAt(other) <= actedAt(tab));
}
