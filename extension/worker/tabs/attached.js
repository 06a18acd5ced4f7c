/** The tabs that an agent or the operator works in. No other tab gets a debugger or a script. */

import { Fault, ignore, messageOf } from "../fault.js";
import { patternsFor } from "../interception/gets.js";
import { releaseHooks } from "../interception/messages.js";
import { dropRealms, installRealmScripts } from "../interception/realms.js";
import { STAMP } from "../interception/seal.js";
import { dropWrites, guardsGets, interception, isHolding } from "../interception/writes.js";
import { askAll } from "../pages/content-scripts.js";
import { BODY_BUFFERS } from "./fetched.js";

const ANSWER_MS = 8000;
/** The screencast that keeps a background tab painting costs CPU, so it lapses. */
const AWAKE_MS = 5000;
/**
 * Chrome withdraws the debugger as another extension's frame starts to load. One attached before that
 * frame has arrived stays on and takes no commands, so the requests that it pauses hang for good.
 */
const WITHDRAWN_MS = 1500;
const [REGAIN_ROUNDS, REGAIN_PAUSE_MS] = [6, 40];

/** @typedef {Pick<Protocol.DialogOpened, "destination" | "closes">} Departure */
/** @typedef {Required<Protocol.DialogInfo> & Departure & {login?: {requestId: string, sessionId?: string}}} Dialog */

/** @type {Map<number, AttachedTab>} */
export const attachedTabs = new Map();
/** Dispatches "change" when a tab gains or loses the means to hold its requests. */
export const holdChanges = new EventTarget();

/** Dispatches "change" whenever something that settling waits for may have happened. */
export class AttachedTab extends EventTarget {
  /** @type {Promise<void> | null} */
  #attaching = null;
  /** @type {Promise<void> | null} */
  #regaining = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #lapse;
  #awake = false;
  /** @type {object[] | undefined} */
  #patterns;
  hasDebugger = false;
  /** Whether the debugger has confirmed that it pauses requests. */
  isIntercepting = false;
  /** Whether its pages stamp their requests. @type {"never" | "on" | "off"} */
  stamping = "never";
  /** When Chrome last took the debugger away. */
  withdrawnAt = 0;
  /** Why the debugger is not attached. Empty while it is. */
  debuggerProblem = "";
  /** The person closed the debugging bar, which is their answer for this tab. */
  declined = false;
  /** Whether its page may have changed since its listeners were last looked for. */
  dirty = true;
  /** The type of an event that only our own scripts know. */
  signal = crypto.randomUUID();
  /** When the person last clicked or typed in it. */
  touchedAt = 0;
  /** The person is doing a job in it, to be saved as a routine. */
  isTaught = false;
  /** Chrome has dropped its document to save memory. */
  isDiscarded = false;
  /** The request that loaded the page, if that was seen. @type {Protocol.PageLoad | null} */
  loadedBy = null;
  /** How many documents it has loaded. */
  loads = 0;
  /** Why the page can never answer: the tab closed or crashed. */
  gone = "";
  /** @type {Dialog | null} */
  dialog = null;
  /** Set while the operator has the rest of a run of dialogs dismissed. @type {{until: number, count: number} | null} */
  dismissing = null;
  /** @type {import("../input/watch.js").Watch | null} */
  watch = null;
  /** Those that were not attached before their document came. `undefined` is the tab's own. @type {Set<string | undefined>} */
  doubtfulSessions = new Set();
  /** The debugger sessions of its cross-origin frames. @type {Set<string>} */
  frameSessions = new Set();
  /** Those of its dedicated workers. @type {Set<string>} */
  workerSessions = new Set();
  /** By debugger session, each service worker that it is attached to, and since when. @type {Map<string, {targetId: string, at: number}>} */
  serviceWorkers = new Map();
  /** The documents that it was last told to leave. @type {Set<string>} */
  leftDocuments = new Set();
  /** When it had left them. */
  leftAt = 0;
  /** When its page came, that page's address, and the last one's. Neither has its fragment. */
  arrival = { at: 0, frameId: "", url: "", from: "" };
  /** Resolves once the bridge has heard of each popup that it has opened. @type {Promise<unknown>} */
  popupsTold = Promise.resolve();
  /** Where it is about to go, for a page that asks first. @type {Departure & {at: number}} */
  departure = { at: 0 };
  /** Whether its next request for a page is a change that an agent has asked for. */
  loadCommits = false;
  /** For each frame's document, the iframe element that shows it. @type {Map<string, number>} */
  hosts = new Map();
  /** Chrome's list of its frames, while that is known to hold. @type {Promise<Frame[] | null> | null} */
  frames = null;

  /** @param {number} id */
  constructor(id) {
    super();
    this.id = id;
  }

  forgetFrames() {
    this.frames = null;
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** Resolves at the next change, or after `ms`. @param {number} ms */
  nextChange(ms) {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.removeEventListener("change", finish);
        resolve(undefined);
      };
      const timer = setTimeout(finish, ms);
      this.addEventListener("change", finish);
    });
  }

  /** @param {string} method @param {object} [params] @param {string} [sessionId] @returns {Promise<any>} */
  send(method, params, sessionId) {
    return chrome.debugger.sendCommand({ tabId: this.id, sessionId }, method, { ...params });
  }

  /** What stops the page from answering now, if anything. */
  get obstacle() {
    if (this.gone) return new Fault("no_tab", this.gone);
    return this.dialog && new Fault("dialog_open", "A dialog is open.");
  }

  /**
   * A page answers nothing while a dialog is open or a script is stuck, so no wait on it is bare.
   * @template T @param {Promise<T>} promise @returns {Promise<T>}
   */
  async bounded(promise, ms = ANSWER_MS) {
    const { promise: interrupted, reject } = Promise.withResolvers();
    const check = () => this.obstacle && reject(this.obstacle);
    const advice = "The page does not answer. A script may be stuck: browse to it again, or close the tab.";
    const timer = setTimeout(() => reject(new Fault("unresponsive", advice)), ms);
    this.addEventListener("change", check);
    check();
    try {
      return /** @type {T} */ (await Promise.race([promise, interrupted]));
    } finally {
      clearTimeout(timer);
      this.removeEventListener("change", check);
    }
  }

  /** Turns on what is needed of the tab, or of a cross-origin frame in it. @param {string} [sessionId] */
  enable(sessionId) {
    return Promise.all([
      this.send("Page.enable", {}, sessionId),
      this.send("Runtime.enable", {}, sessionId),
      this.#watchNetwork(sessionId),
      this.intercept(sessionId),
      this.attachChildren(sessionId),
      installRealmScripts(this, sessionId),
    ]);
  }

  /** @param {string} sessionId @param {string} type @param {boolean} isRunning It did not wait for the debugger. */
  enableWorker(sessionId, type, isRunning) {
    // A service worker's traffic is also that of the person's tabs, and stays out of this one's logs.
    const enabling =
      type === "worker"
        ? [this.#watchNetwork(sessionId), this.attachChildren(sessionId)]
        : [this.intercept(sessionId)];
    if (type !== "worklet")
      enabling.push(installRealmScripts(this, sessionId, { isRunning, maySleep: type === "service_worker" }));
    return Promise.all(enabling);
  }

  /** @param {string} [sessionId] */
  #watchNetwork(sessionId) {
    const enabling = this.send("Network.enable", BODY_BUFFERS, sessionId);
    return Promise.all([enabling, this.stamping === "on" && this.#tellStamping(sessionId)]);
  }

  /** @param {string} [sessionId] */
  #tellStamping(sessionId) {
    return this.send(
      "Network.setExtraHTTPHeaders",
      { headers: this.stamping === "on" ? STAMP : {} },
      sessionId,
    );
  }

  /** It is in force for whatever the page is told next. @param {boolean} isOn */
  setStamping(isOn) {
    if (isOn === (this.stamping === "on")) return;
    this.stamping = isOn ? "on" : "off";
    remember();
    for (const session of [undefined, ...this.frameSessions, ...this.workerSessions])
      this.#tellStamping(session).catch(ignore);
  }

  /** Every kind of request that can write, or ask for a login. @param {string} [sessionId] */
  intercept(sessionId) {
    const patterns = patternsFor(this, guardsGets(this.id));
    return this.send("Fetch.enable", { patterns, handleAuthRequests: true }, sessionId);
  }

  /** Brings that up to date in all its frames. A busy page delays the answer, but not the effect. */
  async renewPatterns() {
    const patterns = patternsFor(this, guardsGets(this.id));
    if (patterns === this.#patterns) return;
    this.#patterns = patterns;
    const renewing = [undefined, ...this.frameSessions].map((session) => this.intercept(session));
    await this.bounded(Promise.allSettled(renewing), 1000).catch(ignore);
  }

  /**
   * Interception that was turned on while a document was arriving can miss that document's requests,
   * as happens in frames and popups. Asking for it again mends that, and keeps what is held.
   */
  async mendInterception() {
    const sessions = [...this.doubtfulSessions];
    this.doubtfulSessions.clear();
    const mending = sessions.map((session) => this.intercept(session));
    await this.bounded(Promise.allSettled(mending));
  }

  /** A service worker also serves the person's other tabs, so it is attached only to hold or block writes. */
  get needsWorkers() {
    return isHolding(this.id) || interception.block;
  }

  /** @param {string} [sessionId] */
  attachChildren(sessionId) {
    // Whatever waits for the debugger must be attached, or nothing would ever let it start.
    const holds = this.needsWorkers;
    const types = holds ? ["iframe", "service_worker", "worker", "worklet"] : ["iframe", "worker"];
    const filter = types.map((type) => ({ type }));
    const options = { autoAttach: true, flatten: true, waitForDebuggerOnStart: holds, filter };
    return this.send("Target.setAutoAttach", options, sessionId);
  }

  /** Attaches the debugger if it can. Without it the page can still be read. */
  async attach() {
    if (this.hasDebugger || this.declined) return;
    this.#attaching ??= this.#attach().finally(() => {
      this.#attaching = null;
    });
    await this.#attaching;
  }

  /** The same for an agent that is about to act, to whom another extension's frames give way. */
  async regain() {
    if (this.hasDebugger || this.declined) return;
    this.#regaining ??= this.#regain().finally(() => {
      this.#regaining = null;
    });
    await this.#regaining;
  }

  async #regain() {
    // The first attempt on a tab shows whether anything is in the way.
    if (!this.debuggerProblem) await this.attach();
    // A frame that is blanked just as its page arrives keeps that page, and must be blanked again.
    for (let round = 0; round < REGAIN_ROUNDS && !this.hasDebugger; round++) {
      const answers = await askAll(this, "blankForeignFrames").catch(() => []);
      if (!answers.some(({ result }) => result)) return this.attach();
      this.withdrawnAt = 0;
      await new Promise((resolve) => setTimeout(resolve, round * REGAIN_PAUSE_MS));
      await this.attach();
    }
  }

  /**
   * For input, which can bring up a password manager's menu and so lose the debugger in mid-word.
   * @param {string} method @param {object} params
   */
  async sendInput(method, params) {
    try {
      await this.send(method, params);
    } catch (error) {
      if (this.obstacle || !(await this.hasLostDebugger())) throw error;
      await this.wake();
      if (!this.hasDebugger) throw error;
      // What was under way has reached the page.
      if (!/Detached while/.test(messageOf(error))) await this.send(method, params);
    }
  }

  async #attach() {
    while (Date.now() < this.withdrawnAt + WITHDRAWN_MS) await this.nextChange(100);
    try {
      // An attachment outlives the worker that made it.
      await chrome.debugger.attach({ tabId: this.id }, "1.3").catch((error) => {
        if (!/already attached/.test(messageOf(error))) throw error;
      });
      this.hasDebugger = true;
      this.debuggerProblem = "";
      // The rest may wait for a dialog.
      this.intercept().then(() => this.#noteIntercepting(this.hasDebugger), ignore);
      await this.bounded(
        Promise.all([
          this.enable(),
          this.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
          this.send("Performance.enable").catch(ignore),
        ]),
      );
    } catch (error) {
      if (error instanceof Fault) return;
      this.detached(messageOf(error));
    }
  }

  /** @param {boolean} isIntercepting */
  #noteIntercepting(isIntercepting) {
    if (isIntercepting === this.isIntercepting) return;
    this.isIntercepting = isIntercepting;
    holdChanges.dispatchEvent(new Event("change"));
  }

  /** @param {string} problem */
  detached(problem) {
    this.#noteIntercepting(false);
    this.serviceWorkers.clear();
    this.hasDebugger = this.#awake = false;
    this.debuggerProblem = problem;
    dropRealms(this, () => true);
    this.changed();
  }

  /** A command can fail before Chrome says why. */
  async hasLostDebugger() {
    await this.send("Target.getTargetInfo").catch(ignore);
    return !this.hasDebugger;
  }

  /** Input to a tab that is not painting is lost, or takes seconds. A tiny screencast makes it paint. */
  async wake() {
    await this.regain();
    if (!this.hasDebugger) return false;
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => {
      this.#awake = false;
      this.send("Page.stopScreencast").catch(ignore);
    }, AWAKE_MS);
    if (this.#awake) return false;
    const start = this.send("Page.startScreencast", { maxWidth: 16, maxHeight: 16, everyNthFrame: 1000 });
    this.#awake = await this.bounded(start.then(() => true).catch(() => false));
    return true;
  }

  async release() {
    // An action still under way would go on with nothing to hold what it sends.
    this.gone = "The tab was given back to the person.";
    await dropWrites((write) => write.tabId === this.id);
    await releaseHooks(this);
    attachedTabs.delete(this.id);
    clearTimeout(this.#lapse);
    chrome.tabs.sendMessage(this.id, { op: "rest" }).catch(ignore);
    await Promise.all([chrome.debugger.detach({ tabId: this.id }).catch(ignore), remember()]);
  }
}

/** The worker can die at any time, so what cannot be asked again of Chrome is kept in storage. */
export function remember() {
  const tabs = [...attachedTabs.values()].map(({ id, dialog, declined, stamping }) => ({
    id,
    dialog,
    declined,
    stamping,
  }));
  return chrome.storage.session.set({ attached: tabs });
}

export const restored = chrome.storage.session.get("attached").then((stored) => {
  for (const { id, ...state } of /** @type {{id: number}[]} */ (stored.attached ?? [])) {
    attachedTabs.set(id, Object.assign(new AttachedTab(id), state));
  }
});

/** Adds the tab if it is not among them yet. @param {number} tabId */
export function attachedTab(tabId) {
  let tab = attachedTabs.get(tabId);
  if (!tab) {
    tab = new AttachedTab(tabId);
    attachedTabs.set(tabId, tab);
    remember();
  }
  return tab;
}

export const releaseAll = () => Promise.all([...attachedTabs.values()].map((tab) => tab.release()));

/** @param {AttachedTab} tab @param {string} purpose */
export async function needDebugger(tab, purpose) {
  if (tab.obstacle) throw tab.obstacle;
  await tab.regain();
  if (!tab.hasDebugger)
    throw new Fault(
      "unavailable",
      `${purpose} needs the debugger, but ${tab.debuggerProblem}. Try a new tab.`,
    );
}

/** Returns why there is still no debugger, if there is none. The person's refusal of it stands. @param {AttachedTab} tab @param {() => Promise<void>} whenBlocked */
export async function reattach(tab, whenBlocked) {
  if (!tab.declined) {
    await dropWrites((write) => write.tabId === tab.id);
    tab.detached("it is being attached again");
    await whenBlocked();
    await chrome.debugger.detach({ tabId: tab.id }).catch(ignore);
    await tab.attach();
  }
  return tab.debuggerProblem;
}

export async function reloadExtension() {
  await releaseAll();
  chrome.runtime.reload();
}
