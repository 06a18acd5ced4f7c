/**
 * Chrome sends a paused request when its debugger leaves. So one that must wait is parked: it is pointed at
 * an address that cannot load, and paused again on that failure. Only a redirect from here can revive it.
 */
import { Fault, ignore, messageOf } from "../fault.js";
import { installFetch, MARKS } from "./page-fetch.js";
import { callRealm } from "./realms.js";
import { marked, reseal, unmarked, unseal } from "./seal.js";

/** How long an answer waits for the page to follow the redirect. */
const FOLLOW_MS = 8000;
/** A request that may not be redirected ends there. This is how long its sender has to start it again. */
const RESTART_MS = 1000;
/** A page that is stopped by a dialog follows the redirect once that is answered. */
const PASS_MS = 600_000;

/** Those that Chrome will pause again. @type {Set<ParkedRequest>} */
const expected = new Set();

/** How many of each realm's requests, by method and address, can start again. @type {Map<import("./realms.js").Realm, Map<string, number>>} */
const restartable = new Map();

/** @param {{method: string, url: string}} request */
const keyOf = ({ method, url }) => `${method} ${url.split("#")[0]}`;

/** Whether its sender would rather start again than be redirected. @param {AttachedTab} tab @param {any} request */
const canRestart = (tab, request) =>
  [...restartable].some(([realm, counts]) => realm.tab === tab && counts.has(keyOf(request)));

/** @param {any} request */
const addressOf = (request) => request.url + (request.urlFragment ?? "");

/** @param {{postDataEntries?: {bytes?: string}[]}} request */
const bytesOf = ({ postDataEntries = [] }) => postDataEntries.map(({ bytes }) => atob(bytes ?? "")).join("");

/** @param {any} one @param {any} other Both of Fetch.requestPaused. */
const isSameRequest = (one, other) =>
  one.method === other.method && one.url === other.url && bytesOf(one) === bytesOf(other);

export class ParkedRequest {
  /** @type {"parking" | "parked" | "released" | "sent" | "over"} */
  #stage = "parking";
  /** Resolves once it has reached its parking place, or never will. @type {PromiseWithResolvers<void>} */
  #arrival = Promise.withResolvers();
  /** Whether it left after its release. @type {PromiseWithResolvers<boolean>} */
  #departure = Promise.withResolvers();
  /** The debugger sessions that have let it go. A service worker has one for each attached tab. @type {Set<string | undefined>} */
  #passed = new Set();
  /** Whether it may come back as a new request. */
  #restarts = false;
  #isCopyable = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #closing;
  /** @type {Promise<number> | undefined} */
  #exemption;

  /** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
  constructor(tab, { requestId, networkId, frameId, request, resourceType, redirectedRequestId }, sessionId) {
    this.tab = tab;
    this.sessionId = sessionId;
    this.requestId = requestId;
    this.networkId = networkId;
    this.frameId = frameId;
    this.request = request;
    this.isDocument = resourceType === "Document";
    /** Whether a script could tell our redirect from none. */
    this.showsRedirect = /^(XHR|Fetch)$/.test(resourceType) && !redirectedRequestId;
  }

  /** @param {string} method @param {object} params */
  #tell(method, params) {
    return this.tab.send(method, { requestId: this.requestId, ...params }, this.sessionId);
  }

  #close() {
    this.#stage = "over";
    clearTimeout(this.#closing);
    expected.delete(this);
    this.#arrival.resolve();
    this.#departure.resolve(false);
    this.#exemption?.then((id) => reseal([id])).catch(ignore);
    this.#exemption = undefined;
  }

  #unseal() {
    this.#exemption = unseal(this.tab.id, this.request.url);
    return this.#exemption;
  }

  /** @param {number} ms */
  #closeAfter(ms) {
    clearTimeout(this.#closing);
    this.#closing = setTimeout(() => this.#close(), ms);
  }

  /** @returns {Promise<"parked" | "withdrawn" | "escaped">} `escaped` if the debugger left before it could act. */
  async park() {
    expected.add(this);
    // Anywhere but at its own origin it would lose its cookies and its Origin header.
    const url = `blob:${new URL(this.request.url).origin}/held`;
    try {
      await this.#tell("Fetch.continueRequest", { url, interceptResponse: true });
      return "parked";
    } catch (error) {
      this.#close();
      return /Invalid InterceptionId/.test(messageOf(error)) ? "withdrawn" : "escaped";
    }
  }

  /** Left to itself it would fail too, but a form would give way to an error page. */
  async abort() {
    const isParked = this.#stage === "parked";
    this.#close();
    if (isParked) await this.#tell("Fetch.failRequest", { errorReason: "Aborted" }).catch(ignore);
  }

  /** Throws a Fault if it was certainly not sent, and any other error if that cannot be known. */
  async send() {
    const givenUp = new Fault(
      "changed",
      "The page had given the request up, or its hold had ended, so it was not sent.",
    );
    this.#closeAfter(FOLLOW_MS);
    await this.#arrival.promise;
    if (this.#stage !== "parked") throw givenUp;
    this.#stage = "released";
    this.#restarts = !this.isDocument && canRestart(this.tab, this.request);
    this.#isCopyable = !this.#restarts && !this.isDocument;
    this.#closeAfter(PASS_MS);
    if (this.#restarts) await this.#unseal();
    await this.#tell("Fetch.fulfillRequest", this.#revival()).catch((error) => {
      this.#close();
      throw /Detached while/.test(messageOf(error)) ? error : givenUp;
    });
    const left = await this.tab.bounded(this.#departure.promise, FOLLOW_MS).catch((error) => {
      if (!(error instanceof Fault)) throw error;
      if (error.code === "dialog_open") return true;
      throw new Error("The page is busy or has gone, so whether its request left was not seen.");
    });
    const advice = "If it was loaded before the tab was held, reload it and try again.";
    if (!left)
      throw new Fault("changed", `The page did not take the request up again, so it was not sent. ${advice}`);
  }

  #revival() {
    const headers = {
      Location: marked(addressOf(this.request)),
      "Cache-Control": "no-store",
      "Access-Control-Allow-Origin": new Headers(this.request.headers).get("origin") ?? "*",
      "Access-Control-Allow-Credentials": "true",
      "Cross-Origin-Resource-Policy": "cross-origin",
      "Timing-Allow-Origin": "*",
    };
    return {
      responseCode: this.#restarts ? 425 : 307,
      responsePhrase: this.#restarts ? MARKS.restart : MARKS.revived,
      responseHeaders: Object.entries(headers).map(([name, value]) => ({ name, value })),
      body: "",
    };
  }

  /** Chrome tells of no end in a worker or a page that was left, nor of every way in which its debugger goes. */
  hasEnded() {
    const isGone = /Invalid InterceptionId|not attached|not enabled|Cannot access/;
    // There is no body, so this only fails: one way or another.
    return this.#tell("Fetch.getResponseBody", {}).then(
      () => false,
      (error) => isGone.test(messageOf(error)),
    );
  }

  /** For a sender that stopped at our redirect. Given once. @returns {Promise<import("./page-fetch.js").Copy | undefined>} */
  async takeCopy() {
    const { method, postDataEntries = [], hasPostData } = this.request;
    const isWhole =
      !hasPostData ||
      (postDataEntries.length && postDataEntries.every((/** @type {object} */ entry) => "bytes" in entry));
    if (!this.#isCopyable || !isWhole) return undefined;
    this.#isCopyable = false;
    this.noteEnd();
    this.#closeAfter(FOLLOW_MS);
    await this.#unseal();
    const headers = Object.entries(this.request.headers).filter(([name]) => !/^user-agent$/i.test(name));
    return {
      method,
      headers,
      body: btoa(bytesOf(this.request)),
      credentials: new Headers(headers).has("cookie") ? "include" : "omit",
      referrerPolicy: this.request.referrerPolicy,
    };
  }

  get isReviving() {
    return this.#stage === "released";
  }

  /** Its sender has finished with it, one way or another. */
  noteEnd() {
    if (this.#stage !== "released" || this.#restarts) return;
    this.#restarts = true;
    this.#closeAfter(RESTART_MS);
  }

  /** Whether this failure is its parking place. @param {AttachedTab} tab @param {string} requestId @param {string} [sessionId] */
  claimFailure(tab, requestId, sessionId) {
    if (tab !== this.tab || requestId !== this.requestId || sessionId !== this.sessionId) return false;
    this.#stage = "parked";
    this.#arrival.resolve();
    return true;
  }

  /**
   * Lets a request go if it is this one, revived. It has new ids after a preflight or a restart, so it is
   * known by what it carries.
   * @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId]
   */
  claimRequest(tab, { requestId, networkId, frameId, request }, sessionId) {
    const isDue = this.#stage === "released" || (this.#stage === "sent" && !this.#passed.has(sessionId));
    const isAnother = networkId && this.networkId && networkId !== this.networkId && !this.#restarts;
    if (!isDue || isAnother || frameId !== this.frameId || !isSameRequest(request, this.request))
      return false;
    const interceptResponse = this.showsRedirect && !this.#restarts && !this.#passed.size;
    // The server's own redirect would inherit the mark.
    const url = request.urlFragment && unmarked(addressOf(request));
    const leaving = tab.send("Fetch.continueRequest", { requestId, url, interceptResponse }, sessionId);
    this.#departure.resolve(leaving.then(() => true));
    this.#departure.promise.catch(ignore);
    this.#stage = "sent";
    this.#passed.add(sessionId);
    if (sessionId && !this.isDocument) this.#closeAfter(FOLLOW_MS);
    else this.#close();
    return true;
  }
}

/** Marks a revived request's response as direct, if it is. @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused, with a response. @param {string} [sessionId] */
function passResponse(tab, params, sessionId) {
  const { requestId, responseStatusCode: responseCode, responseStatusText, responseHeaders } = params;
  // It was dropped on the way to its parking place.
  if (params.request.url.startsWith("blob:"))
    return tab.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }, sessionId);
  const pass = () => tab.send("Fetch.continueRequest", { requestId }, sessionId);
  if (!responseCode || (responseCode >= 300 && responseCode < 400)) return pass();
  const marked = {
    requestId,
    responseCode,
    responsePhrase: responseStatusText + MARKS.direct,
    responseHeaders,
  };
  return tab.send("Fetch.continueResponse", marked, sessionId).catch(pass);
}

/**
 * Deals with every pause but a request's first, and says whether it did.
 * @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId]
 */
export function resumeParked(tab, params, sessionId) {
  const all = [...expected];
  if (!params.responseErrorReason && !params.responseStatusCode)
    return all.some((parked) => parked.claimRequest(tab, params, sessionId));
  if (!all.some((parked) => parked.claimFailure(tab, params.requestId, sessionId)))
    passResponse(tab, params, sessionId).catch(ignore);
  return true;
}

/** @param {AttachedTab} tab */
export const hasRevivingRequest = (tab) =>
  [...expected].some((parked) => parked.tab === tab && parked.isReviving);

/** @type {import("./realms.js").RealmScript} */
export const pageFetch = {
  name: "fetch",
  install: installFetch,
  constants: MARKS,
  onReady: (realm) => realm.isLate && callRealm(realm, "fetch", "watchResponses"),
  async onReport(realm, { number, change, ...request }) {
    if (!change) {
      const ours = [...expected].find(
        (parked) => parked.tab === realm.tab && parked.isReviving && parked.request.url === request.url,
      );
      return callRealm(realm, "fetch", "answer", { number, copy: await ours?.takeCopy() });
    }
    const counts = restartable.get(realm) ?? new Map();
    const count = (counts.get(keyOf(request)) ?? 0) + change;
    if (count > 0) counts.set(keyOf(request), count);
    else counts.delete(keyOf(request));
    if (counts.size) restartable.set(realm, counts);
    else restartable.delete(realm);
  },
  onGone: (realm) => restartable.delete(realm),
};

/** @param {string} networkId */
export function noteRequestEnd(networkId) {
  for (const parked of expected) if (parked.networkId === networkId) parked.noteEnd();
}
