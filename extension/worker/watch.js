/** What the browser did during one action: its navigations, requests, popups and downloads. */

/** The kinds of request whose answers can change a page. */
const AWAITED = /^(XHR|Fetch|Script|Stylesheet)$/;
/** A request this soon after the input is the action's, even if the page also polls that address. */
const IMMEDIATE_MS = 50;
const MAX_REPORTED = 50;

/**
 * @typedef {object} Request
 * @property {string} method
 * @property {string} url
 * @property {string} resource
 * @property {number} startedAt
 * @property {boolean} habitual The page keeps asking for this by itself.
 * @property {number} [status]
 * @property {string} [error]
 * @property {boolean} [done]
 *
 * @typedef {{stage: "requested" | "committed" | "parsed", since: number}} Load
 * @typedef {{url: string, name: string, bytes: number, state: string, path?: string}} Download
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
  requests = [];
  /** @type {number[]} */
  answeredAt = [];
  /** @type {number[]} */
  popups = [];
  /** By Chrome's guid. @type {Map<string, Download>} */
  downloads = new Map();
  /** @type {{backendNodeId: number, sessionId?: string} | null} */
  fileChooser = null;
  /** The document that the input went to. */
  document = "";
  delivery = "unseen";
  setTimer = false;
  sentFrame = false;
  /** When the page last changed in a way that is not plainly its own doing. */
  changedAt = 0;

  /** @param {Request} request */
  noteRequest(request) {
    const isOwn = !request.habitual || request.startedAt < this.inputAt + IMMEDIATE_MS;
    if (isOwn && this.requests.length < 1000) this.requests.push(request);
  }

  /** @param {Request} request */
  noteAnswer(request) {
    if (AWAITED.test(request.resource) && this.requests.includes(request)) this.answeredAt.push(Date.now());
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
      requests: notable.slice(0, MAX_REPORTED),
      popups: this.popups,
      downloads: [...this.downloads.values()],
      fileChooser: !!this.fileChooser,
      delivery: this.delivery,
      setTimer: this.setTimer,
    };
  }
}
