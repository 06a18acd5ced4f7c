/** What the browser did during one action: its navigations, requests, popups and downloads. */

/** The kinds of request whose answers can change a page. */
const AWAITED = /^(XHR|Fetch|Script|Stylesheet)$/;
/** What follows an input or an answer this soon, with no trace of its sender, was set off by it. */
const IMMEDIATE_MS = 50;
/** The same after any of the action's work, which may have passed it to a worker. */
const PROMPT_MS = 150;
/** For an action that has shown no effect: how long to wait for one, for a timer, and for a reply. */
const GRACE_MS = { any: 350, timer: 2200, reply: 5000 };
/** For one that has: how long to wait for a first reply, and then for each further one. */
const TALK_MS = { first: 1500, further: 250 };
/** A later timer is no answer to the input, but one that logs an idle user out, say. */
const UNFINISHED_MS = 10_000;
const MAX_TRACKED = 1000;
const MAX_REPORTED = 50;

/**
 * @typedef {object} Timing
 * @property {number} startedAt
 * @property {number} [endedAt]
 * @property {boolean} habitual The page keeps asking for this by itself.
 * @property {string} [body] If it is short.
 * @property {boolean} [certain]
 *
 * @typedef {Protocol.PageRequest & Timing} Request
 * @typedef {{stage: NonNullable<Protocol.Settled["loading"]>, since: number}} Load
 */

let lastId = 0;

/** @param {Span[]} spans @param {number} at */
const isWithin = (spans, at, after = 2) => spans.some(({ from, to }) => at >= from - 1 && at <= to + after);

export class Watch {
  /** Also above that of any action of an earlier worker. */
  id = Math.max(lastId + 1, Date.now());
  startedAt = Date.now();
  /** When the input ended, or the dialog that interrupted it was answered. */
  inputAt = Date.now();
  /** By frame id. @type {Map<number, Load>} */
  loads = new Map();
  /** Whether the top frame has a new document. */
  committed = false;
  loadError = "";
  /** @type {Request[]} */
  #requests = [];
  /** What it has set going, by document. @type {Map<string, Work>} */
  work = new Map();
  /** The address at which each popup opened, by its tab. @type {Map<number, string>} */
  popups = new Map();
  /** By Chrome's guid. @type {Map<string, Protocol.Download>} */
  downloads = new Map();
  /** @type {{backendNodeId: number, sessionId?: string} | null} */
  fileChooser = null;
  /** The document that the input went to. */
  document = "";
  /** @type {Delivery | "astray"} */
  delivery = "unseen";
  /** When it sent a message on a socket that no tracer sees. */
  #sentAt = 0;
  /** When it last changed the page. */
  changedAt = 0;
  /** Whether the page set these off by itself, if the tracer has said. @type {{dialog?: boolean, navigation?: boolean}} */
  unasked = {};
  /** The message of a dialog that a hidden tab with no debugger could not show. @type {string | undefined} */
  unshownQuestion;
  wasHidden = false;
  /** The page has asked for one of the browser's own dialogs. */
  wasInterrupted = false;
  /** Until a popup that was put off has opened. @type {Promise<unknown> | undefined} */
  opening;

  constructor() {
    lastId = this.id;
  }

  /** @template {"spans" | "ownRequests" | "pollsAt" | "talks"} Part @param {Part} part */
  #all(part) {
    return /** @type {Work[Part]} */ (
      [...this.work.values()].flatMap((work) => /** @type {any} */ (work[part]))
    );
  }

  /** @param {Request} request */
  noteRequest(request) {
    const followsAnswer = Math.max(...this.answeredAt) > request.startedAt - IMMEDIATE_MS;
    request.certain = !request.habitual && (followsAnswer || this.committed);
    if (this.#requests.length < MAX_TRACKED) this.#requests.push(request);
  }

  /** @param {Request} request */
  forgetRequest(request) {
    this.#requests = this.#requests.filter((other) => other !== request);
  }

  /** Whether only the action can have sent it. @param {Request} request */
  #isCertain({ certain, startedAt }) {
    return (
      !isWithin(this.#all("ownRequests"), startedAt) && (certain || isWithin(this.#all("spans"), startedAt))
    );
  }

  /** @param {Request} request */
  #isOwn(request) {
    const { resource, habitual, method, startedAt } = request;
    if (resource === "Document" || this.#isCertain(request)) return true;
    if (habitual) return false;
    // The page's own loop may be sending what the input's handler has left for it.
    if (method !== "GET" && [...this.work.values()].some(({ heard }) => heard)) return true;
    if (isWithin(this.#all("ownRequests"), startedAt)) return false;
    return startedAt < this.inputAt + PROMPT_MS || isWithin(this.#all("spans"), startedAt, PROMPT_MS);
  }

  /** The action's own, as far as can be told. */
  get requests() {
    return this.#requests.filter((request) => this.#isOwn(request));
  }

  /** Those that the page sent by itself meanwhile. */
  get strayRequests() {
    return this.#requests.filter((request) => !this.#isOwn(request));
  }

  /** When the answers came that are certainly the action's. */
  get answeredAt() {
    const answered = this.#requests.filter(
      (request) => AWAITED.test(request.resource) && this.#isCertain(request),
    );
    return answered.flatMap((request) => request.endedAt ?? []);
  }

  /** One from a worker, or through a saved `send`, is the action's if it leaves along with the input. */
  noteUntracedMessage() {
    const isPrompt = Date.now() <= this.inputAt + IMMEDIATE_MS;
    if (isPrompt || isWithin(this.#all("spans"), Date.now(), IMMEDIATE_MS)) this.#sentAt ||= Date.now();
  }

  /** A held message goes long after its input. */
  noteReleasedMessage() {
    if (this.inputAt < Date.now()) this.resume();
    this.#sentAt ||= Date.now();
  }

  get #hasSentMessage() {
    return !!this.#sentAt || this.#all("talks").some(({ isSocket }) => isSocket);
  }

  /** Whether the replies to its messages are still coming. */
  get isTalking() {
    return this.#all("talks").some(({ at, repliedAt, latency, isMute, isSocket }) => {
      // A server that is slow to begin is slow to go on.
      const pause = Math.min(Math.max(TALK_MS.further, latency * 2), TALK_MS.first);
      return (
        Date.now() < Math.max(at, repliedAt) + (isSocket && !isMute && !repliedAt ? TALK_MS.first : pause)
      );
    });
  }

  /** When its next timer is due. */
  get #dueAt() {
    return Math.min(...[...this.work.values()].map(({ dueAt }) => dueAt ?? Infinity));
  }

  /** Whether an effect may yet come of what it has set going. */
  get isPromising() {
    const [now, talks] = [Date.now(), this.#all("talks")];
    const since = Math.max(this.inputAt, ...this.answeredAt);
    const horizon = since + GRACE_MS.timer;
    const hasTimer = this.#dueAt <= horizon || this.#all("pollsAt").some((at) => at > now - GRACE_MS.any);
    const askedAt = Math.max(this.#sentAt, ...talks.map(({ at }) => at));
    const patience =
      this.#hasSentMessage && !talks.some(({ isMute }) => isMute) ? GRACE_MS.reply : GRACE_MS.timer;
    return (
      now < this.inputAt + GRACE_MS.any ||
      (hasTimer && now < horizon + GRACE_MS.any) ||
      now < Math.min(askedAt, horizon) + patience
    );
  }

  /** The time that a dialog or a held write waited for a person counts against nothing. */
  resume() {
    this.inputAt = Date.now();
    for (const load of this.loads.values()) load.since = Date.now();
  }

  /** One that is the action's outweighs any other. @param {{action: number, kind: "dialog" | "navigation", isUnasked: boolean}} told */
  noteCause({ action, kind, isUnasked }) {
    if (action === this.id) this.unasked[kind] = isUnasked && this.unasked[kind] !== false;
  }

  /** @param {number} frameId */
  noteCommit(frameId) {
    this.loads.set(frameId, { stage: "committed", since: Date.now() });
    if (frameId) return;
    this.committed = true;
    this.loadError = "";
  }

  get inFlight() {
    return this.requests.filter((request) => !request.done && AWAITED.test(request.resource));
  }

  get awaitsDocument() {
    return this.#requests.some((request) => !request.done && request.resource === "Document");
  }

  get downloading() {
    return [...this.downloads.values()].some((download) => download.state === "inProgress");
  }

  report() {
    const notable = this.requests.filter((request) => /^(XHR|Fetch|Document|Ping)$/.test(request.resource));
    const message = { method: "SEND", url: "", resource: "WebSocket", done: true };
    /** @type {Protocol.PageRequest[]} */
    const requests = this.#hasSentMessage ? [message, ...notable] : notable;
    return {
      loading: this.loads.get(0)?.stage ?? null,
      committed: this.committed,
      loadError: this.loadError,
      requests: requests.slice(0, MAX_REPORTED).map(({ method, url, resource, status, error, done }) => ({
        method,
        url,
        resource,
        status,
        error,
        done,
      })),
      popups: [...this.popups.keys()],
      downloads: [...this.downloads.values()],
      fileChooser: !!this.fileChooser,
      delivery: this.delivery,
      actionId: this.id,
      setTimer: this.#dueAt < Date.now() + UNFINISHED_MS,
      sentMessage: this.#hasSentMessage,
      unshownQuestion: this.unshownQuestion,
      wasHidden: this.wasHidden,
      wasInterrupted: this.wasInterrupted,
      unaskedNavigation: !!this.unasked.navigation,
    };
  }
}
