/**
 * Chrome sends a paused request when its debugger leaves. So one that must wait is parked: it is pointed at
 * an address that cannot load, and paused again on that failure. Only a redirect from here can revive it.
 */
import { Fault, ignore, messageOf } from "../fault.js";

/** How long an answer waits for the page to follow the redirect. A busy page does so later. */
const FOLLOW_MS = 5000;
/** A request that may not be redirected ends there. This is how long its sender has to start it again. */
const RESTART_MS = 1000;
/** A page that is stopped by a dialog follows the redirect once that is answered. */
const PASS_MS = 600_000;

/** Those that Chrome will pause again. @type {Set<ParkedRequest>} */
const expected = new Set();

/** @param {any} request */
const addressOf = (request) => request.url + (request.urlFragment ?? "");

/** @param {any} one @param {any} other Both of Fetch.requestPaused. */
function isSameRequest(one, other) {
  /** @param {{postDataEntries?: {bytes?: string}[]}} request */
  const bytesOf = ({ postDataEntries = [] }) =>
    postDataEntries.map(({ bytes }) => atob(bytes ?? "")).join("");
  return (
    one.method === other.method && addressOf(one) === addressOf(other) && bytesOf(one) === bytesOf(other)
  );
}

export class ParkedRequest {
  /** @type {"parking" | "parked" | "released" | "over"} */
  #stage = "parking";
  /** Whether it has reached its parking place, rather than ended first. @type {PromiseWithResolvers<boolean>} */
  #arrival = Promise.withResolvers();
  /** Whether it left after its release. @type {PromiseWithResolvers<boolean>} */
  #departure = Promise.withResolvers();
  #hasEnded = false;

  /** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
  constructor(tab, { requestId, networkId, request }, sessionId) {
    this.tab = tab;
    this.sessionId = sessionId;
    this.requestId = requestId;
    this.networkId = networkId;
    this.request = request;
  }

  /** @param {string} method @param {object} params */
  #tell(method, params) {
    return this.tab.send(method, { requestId: this.requestId, ...params }, this.sessionId);
  }

  #close() {
    this.#stage = "over";
    expected.delete(this);
    this.#arrival.resolve(false);
    this.#departure.resolve(false);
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
    const givenUp = new Fault("changed", "The page had already given the request up, so it was not sent.");
    const late = setTimeout(() => this.#close(), FOLLOW_MS);
    await this.#arrival.promise;
    clearTimeout(late);
    if (this.#stage !== "parked") throw givenUp;
    this.#stage = "released";
    setTimeout(() => this.#close(), PASS_MS);
    await this.#tell("Fetch.fulfillRequest", this.#redirect()).catch((error) => {
      this.#close();
      throw /Detached while/.test(messageOf(error)) ? error : givenUp;
    });
    const left = await this.tab.bounded(this.#departure.promise, FOLLOW_MS).catch((error) => {
      if (!(error instanceof Fault)) throw error;
      if (error.code === "no_tab") throw new Error("The tab went just as the request was let through.");
      return true;
    });
    if (!left) throw givenUp;
  }

  #redirect() {
    const headers = {
      Location: addressOf(this.request),
      "Cache-Control": "no-store",
      "Access-Control-Allow-Origin": new Headers(this.request.headers).get("origin") ?? "*",
      "Access-Control-Allow-Credentials": "true",
      "Cross-Origin-Resource-Policy": "cross-origin",
      "Timing-Allow-Origin": "*",
    };
    const responseHeaders = Object.entries(headers).map(([name, value]) => ({ name, value }));
    return { responseCode: 307, responseHeaders, body: "" };
  }

  /** The page has finished with it, one way or another. */
  noteEnd() {
    this.#hasEnded = true;
    if (this.#stage === "released") setTimeout(() => this.#close(), RESTART_MS);
  }

  /**
   * Deals with a pause if it is a later one of this request.
   * @param {any} params Of Fetch.requestPaused. @param {string} [sessionId]
   */
  claim({ requestId, networkId, request, responseErrorReason, responseStatusCode }, sessionId) {
    if (responseErrorReason || responseStatusCode) {
      if (this.#stage !== "parking" || requestId !== this.requestId || sessionId !== this.sessionId)
        return false;
      this.#stage = "parked";
      this.#arrival.resolve(true);
      return true;
    }
    // It has new ids after a preflight, or if it was started again. So it is known by what it carries.
    const isAnother = networkId && this.networkId && networkId !== this.networkId && !this.#hasEnded;
    if (this.#stage !== "released" || isAnother || !isSameRequest(request, this.request)) return false;
    const leaving = this.tab.send(
      "Fetch.continueRequest",
      { requestId, interceptResponse: false },
      sessionId,
    );
    this.#departure.resolve(leaving.then(() => true));
    this.#departure.promise.catch(ignore);
    this.#close();
    return true;
  }
}

/**
 * Deals with every pause but a request's first, and says whether it did.
 * @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId]
 */
export function resumeParked(tab, params, sessionId) {
  for (const parked of expected) if (parked.tab === tab && parked.claim(params, sessionId)) return true;
  if (!params.responseErrorReason) return false;
  // It was dropped on the way to its parking place.
  tab
    .send("Fetch.failRequest", { requestId: params.requestId, errorReason: "Aborted" }, sessionId)
    .catch(ignore);
  return true;
}

/** @param {string} networkId */
export function noteRequestEnd(networkId) {
  for (const parked of expected) if (parked.networkId === networkId) parked.noteEnd();
}
