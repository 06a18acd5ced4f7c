/**
 * Picks out the GETs that could be changes, for the bridge to judge. It errs towards picking, and is
 * there so that all the others go on at once.
 */
import { ANYWHERE, FILE, OVERRIDE, PATTERNS, SEARCHES, VERBS, VIEWS, WEAK_VERBS } from "./change-words.js";

const CALLS = ["Document", "XHR", "Fetch", "Ping", "Other"].map((resourceType) => ({ resourceType }));
const WORDED = [...CALLS, ...PATTERNS.map((urlPattern) => ({ urlPattern }))];
const EVERYTHING = [{ urlPattern: "*" }];
/** A route, or a GraphQL document. */
const NO_SEARCH = /^\w+\/|^\s*mutation\b/;
/** The words that tell wherever they stand, and that a rule can look for. */
export const PLAIN_WORDS = ANYWHERE.source.split("|").filter((word) => /^[a-z]+$/.test(word));
const MAX_KNOWN = 500;
/** For how long after the person's click a request may be its doing. */
const TOUCH_MS = 5000;

/**
 * @typedef {object} Reading What is known of the GETs of a tab's present page.
 * @property {Protocol.HoldGets["scope"]} scope Those that are held whatever their address.
 * @property {string} [but]
 * @property {Map<string, number>} known How often it has asked for each by itself.
 */

/** @type {WeakMap<AttachedTab, Reading>} */
const readings = new WeakMap();

/** @param {AttachedTab} tab */
function readingOf(tab) {
  /** @type {Reading} */
  const reading = readings.get(tab) ?? { scope: "none", known: new Map() };
  readings.set(tab, reading);
  return reading;
}

/**
 * For Fetch.enable. An image or a script can be a ping, but Chrome pauses one only if its address has a
 * word of the table, or an action has promised a change.
 * @param {AttachedTab} tab @param {boolean} isGuarded
 */
export function patternsFor(tab, isGuarded) {
  if (!isGuarded) return CALLS;
  return readingOf(tab).scope === "all" ? EVERYTHING : WORDED;
}

/** It is in force for whatever Chrome is told next. @param {AttachedTab} tab @param {{scope: Reading["scope"], but?: string | null}} wanted */
export function holdGets(tab, { scope, but }) {
  Object.assign(readingOf(tab), { scope, but: but?.split("#")[0] });
  return tab.renewPatterns();
}

/** @param {AttachedTab | undefined} tab */
export const awaitsChange = (tab) => !!tab && readingOf(tab).scope === "all";

/** Its first request may be the change that was promised in its opener. @param {AttachedTab} popup @param {AttachedTab} opener */
export function inheritGets(popup, opener) {
  readings.set(popup, { ...readingOf(opener), known: new Map() });
}

/** @param {AttachedTab} tab */
export function forgetGets(tab) {
  readingOf(tab).known.clear();
  return holdGets(tab, { scope: "none" });
}

/** @param {string} text */
const decoded = (text) => new URLSearchParams(`=${text.replaceAll("&", "%26")}`).get("") ?? "";

/** @param {URL} url */
function hasChangeWord({ pathname, search, searchParams }) {
  const telling = [...searchParams].flatMap(([name, value]) => {
    if (SEARCHES.has(name) && !NO_SEARCH.test(value)) return [];
    return VIEWS.has(name) ? [value] : [name, value];
  });
  const text = decoded([pathname, ...telling].join(" "))
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|[\u00ad\u200b\u200c\u2060]|\u200d/g, "")
    .normalize("NFC");
  const words = text.replace(/(?<=\P{Lu})(?=\p{Lu})|(?=\p{Lu}\p{Ll})/gu, " ").toLowerCase();
  const hasObject = !!search || /\d/.test(pathname);
  /** @param {string} word */
  const isVerb = (word) => VERBS.has(word) || (hasObject && WEAK_VERBS.has(word));
  return ANYWHERE.test(text) || words.split(/\P{L}+/u).some(isVerb);
}

/** The method that a header tells the server to take a request for. @param {Record<string, string>} headers */
export function overrideIn(headers) {
  const [, method = ""] = Object.entries(headers).find(([name]) => OVERRIDE.test(name)) ?? [];
  return /^(POST|PUT|PATCH|DELETE)$/i.test(method) ? method.toUpperCase() : "";
}

/**
 * Whether it is held only because an action promised a change. What the page asks for by itself is not.
 * @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused.
 */
function isSuspect(tab, { request, resourceType, redirectedRequestId }) {
  const { scope, but, known } = readingOf(tab);
  if (scope === "none" || redirectedRequestId) return false;
  if (resourceType === "Document") return scope === "all" || request.url !== but;
  const [exact, shape] = keysOf(request.url);
  const isOwn = known.has(exact) || (known.get(shape) ?? 0) > 1;
  return scope === "all" && !isOwn && request.headers.Accept !== "text/event-stream";
}

/** Without the clock and the random numbers that defeat caches, and without any numbers. @param {string} url */
const keysOf = (url) => [url.replace(/\d{10,}/g, ""), `like ${url.replace(/\d+/g, "")}`];

/** @param {AttachedTab} tab @param {string} url */
function noteIfUnprompted(tab, url) {
  const { scope, known } = readingOf(tab);
  const isPrompted = (tab.watch?.document && !tab.watch.committed) || Date.now() < tab.touchedAt + TOUCH_MS;
  if (scope === "all" || isPrompted) return;
  if (known.size > MAX_KNOWN) for (const key of [...known.keys()].slice(0, MAX_KNOWN / 2)) known.delete(key);
  for (const key of keysOf(url)) known.set(key, (known.get(key) ?? 0) + 1);
}

/** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {boolean} isGuarded */
export function mayChange(tab, params, isGuarded) {
  const { request } = params;
  if (params.resourceType !== "Document") noteIfUnprompted(tab, request.url);
  // An OPTIONS is a preflight, and the request that follows it is held.
  if (!isGuarded || request.method === "OPTIONS") return false;
  if (overrideIn(request.headers)) return true;
  const url = new URL(request.url);
  const hasData = [...url.searchParams].some(([name, value]) => value && !VIEWS.has(name));
  if (FILE.test(url.pathname) && !hasData)
    return params.resourceType === "Document" && isSuspect(tab, params);
  return isSuspect(tab, params) || hasChangeWord(url);
}

/** What the bridge judges by. @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. */
export const detailsOfGet = (tab, params) => ({
  followsRedirect: !!params.redirectedRequestId,
  suspect: isSuspect(tab, params),
});
