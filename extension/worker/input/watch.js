/** What the browser did during one action: its navigations, requests, popups and downloads. */

/** The kinds of request whose answers can change a page. */
const AWAITED = /^(XHR|Fetch|Script|Stylesheet)$/;
/** What follows an input or an answer this soon was set off by it. */
const IMMEDIATE_MS = 50;
/** Work that a framework schedules with no timer starts within this time. */
const PROMPT_MS = 150;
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

export class Watch {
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
  /** When results came by other ways than a request. @type {number[]} */
  otherAnswers = [];
  /** When each input event was in flight in the page. @type {Span[]} */
  spans = [];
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
  setTimer = false;
  sentFrame = false;
  /** When the page last changed in a way that is not plainly its own doing. */
  changedAt = 0;

  /** @param {Request} request */
  noteRequest(request) {
    const followsAnswer = (this.answeredAt.at(-1) ?? 0) > request.startedAt - IMMEDIATE_MS;
    request.certain = !request.habitual && (followsAnswer || this.committed);
    if (this.#requests.length < MAX_TRACKED) this.#requests.push(request);
  }

  /** @param {Request} request */
  forgetRequest(request) {
    this.#requests = this.#requests.filter((other) => other !== request);
  }

  /** Whether only the action can have sent it. @param {Request} request */
  #isCertain({ certain, startedAt }) {
    return certain || this.spans.some(({ from, to }) => startedAt >= from - 1 && startedAt <= to + 2);
  }

  /** @param {Request} request */
  #isOwn(request) {
    if (request.resource === "Document" || this.#isCertain(request)) return true;
    return !request.habitual && (this.setTimer || request.startedAt < this.inputAt + PROMPT_MS);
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
    return [...this.requestsAnsweredAt, ...this.otherAnswers].sort();
  }

  get requestsAnsweredAt() {
    const answered = this.#requests.filter(
      (request) => AWAITED.test(request.resource) && this.#isCertain(request),
    );
    return answered.flatMap((request) => request.endedAt ?? []);
  }

  /** A message on an open socket, sent along with the input. What comes back may be its answer. */
  noteSocketWrite() {
    if (this.sentFrame || Date.now() > this.inputAt + IMMEDIATE_MS) return;
    this.sentFrame = true;
    this.noteRequest({
      method: "SEND",
      url: "",
      resource: "WebSocket",
      startedAt: Date.now(),
      habitual: false,
      done: true,
    });
  }

  /** A held message goes long after its input. */
  noteReleasedMessage() {
    if (this.inputAt < Date.now()) this.resume();
    this.noteSocketWrite();
  }

  /** The time that a dialog or a held write waited for a person counts against nothing. */
  resume() {
    this.inputAt = Date.now();
    for (const load of this.loads.values()) load.since = Date.now();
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

  get downloading() {
    return [...this.downloads.values()].some((download) => download.state === "inProgress");
  }

  report() {
    const notable = this.requests.filter((request) =>
      /^(XHR|Fetch|Document|Ping|WebSocket)$/.test(request.resource),
    );
    return {
      loading: this.loads.get(0)?.stage ?? null,
      committed: this.committed,
      loadError: this.loadError,
      requests: notable.slice(0, MAX_REPORTED).map(({ method, url, resource, status, error, done }) => ({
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
      setTimer: this.setTimer,
    };
  }
}
