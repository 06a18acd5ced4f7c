/**
 * Puts scripts in the page's own world: in every frame and worker of an attached tab, and ahead of the
 * page's own scripts unless those were running first. Each talks to us by a way that the page cannot use.
 */
import { ignore } from "../fault.js";

/**
 * @typedef {object} Realm One global scope: a frame's document, or a worker.
 * @property {AttachedTab} tab
 * @property {string | undefined} sessionId
 * @property {number} contextId
 * @property {boolean} isWorker
 * @property {boolean} isLate The page's scripts ran before ours, and may have kept what ours replace.
 *
 * @typedef {(owner: any, name: string, call: (native: any, self: any, args: any[]) => unknown, isSetter?: boolean) => void} Wrap
 *
 * @typedef {object} Shared What the scripts in one realm leave for those after them.
 * @property {string} signal The type of the event by which a content script meets the tracer.
 * @property {Wrap} [wrap]
 * @property {(target: EventTarget, type: string, listener: (event: any) => unknown, options?: AddEventListenerOptions | boolean) => void} [listen]
 *   For our own listeners, which must not count as the page hearing an input.
 * @property {() => boolean} [isActing] Whether an action is under way.
 * @property {() => boolean} [isAgents] Also between actions, until the person uses the page.
 * @property {{timerSetAt: number, delay: number, repeats: boolean}} [timer] The one whose callback is running.
 * @property {ReturnType<typeof import("../input/replies.js").followReplies>} [replies]
 * @property {(connection: object) => (data: unknown) => void} [prepareSend] Notes who is sending. Call the result as it leaves.
 *
 * @typedef {object} RealmScript
 * @property {string} name
 * @property {(report: (message: object) => void, secret: string, constants: any, shared: Shared) => object} install Runs once in each
 *   realm, and so must not use its module's scope. Returns the operations that `callRealm` can call.
 *   One named `metAgain` is called before each greeting.
 *   A worker has no address yet by then, and reading its `location` crashes the tab.
 * @property {object} [constants] What `install` shares with its module.
 * @property {(realm: Realm) => unknown} [onReady] Also for a realm that is met again, after a detach.
 * @property {(realm: Realm, message: any) => unknown} [onReport]
 * @property {(realm: Realm) => unknown} [onGone]
 */

/** @type {Map<string, RealmScript>} */
const scripts = new Map();
/** @type {WeakMap<AttachedTab, Map<string, Realm>>} */
const realms = new WeakMap();
/** @type {WeakMap<AttachedTab, Set<Promise<unknown>>>} */
const installing = new WeakMap();
/** The page can see `entry`, and for a moment `binding`. Neither is of use without `secret`. */
const names = { entry: "", binding: "", secret: "", channel: "", signal: "" };
/** @type {Promise<void> | undefined} */
let named;

/** Scripts outlive the worker that installed them. */
async function loadNames() {
  const { realmNames } = await chrome.storage.session.get("realmNames");
  const fresh = () => `_${crypto.randomUUID().replaceAll("-", "")}`;
  Object.assign(names, realmNames ?? Object.fromEntries(Object.keys(names).map((name) => [name, fresh()])));
  if (!realmNames) await chrome.storage.session.set({ realmNames: names });
}

/** Call it as the worker starts. @param {RealmScript} script */
export function addRealmScript(script) {
  named ??= loadNames();
  scripts.set(script.name, script);
}

/** @param {AttachedTab} tab */
export const realmsOf = (tab) => [...(realms.get(tab)?.values() ?? [])];

/** What a tab's scripts are given as their `secret`. @param {number} tabId */
export const secretOf = (tabId) => `${names.secret}:${tabId}`;

export const tracerSignal = () => names.signal;

/** The name of a BroadcastChannel by which a tab's scripts can be reached with no debugger. @param {number} tabId */
export const channelOf = (tabId) => `${names.channel}:${tabId}`;

/** Posts to that channel from each of the tab's frames, and so to their workers too. @param {number} tabId @param {unknown} message */
export async function broadcast(tabId, message) {
  await named;
  const func = (/** @type {string} */ name, /** @type {unknown} */ data) =>
    new BroadcastChannel(name).postMessage(data);
  const injection = { target: { tabId, allFrames: true }, injectImmediately: true };
  // Not awaited: a page with a dialog open does not answer.
  chrome.scripting.executeScript({ ...injection, func, args: [channelOf(tabId), message] }).catch(ignore);
}

/** Runs beside the content scripts, whose listeners outlive the extension. @param {string} channel */
function relayTouches(channel) {
  /** @param {Event} event */
  function relay({ isTrusted, timeStamp }) {
    if (!isTrusted || chrome.runtime?.id) return;
    new BroadcastChannel(channel).postMessage(Math.floor(Date.now() - (performance.now() - timeStamp)) - 1);
  }
  for (const type of ["pointerdown", "keydown"])
    addEventListener(type, relay, { capture: true, passive: true });
}

/** Once the extension has gone, the time of each input in that document is posted to the channel. @param {number} tabId @param {string} document */
export const injectTouchRelay = (tabId, document) =>
  chrome.scripting
    .executeScript({
      target: { tabId, documentIds: [document] },
      func: relayTouches,
      args: [channelOf(tabId)],
      injectImmediately: true,
    })
    .catch(ignore);

/**
 * Runs in each realm, perhaps more than once.
 * @param {typeof names} names @param {Record<string, Function>} installers @param {boolean} isLate
 */
function enter({ entry, binding, secret, signal }, installers, isLate) {
  const scope = /** @type {any} */ (globalThis);
  let emit = scope[binding];
  delete scope[binding];
  if (scope[entry]) return scope[entry](secret, "", "greet", emit);
  const { stringify } = JSON;
  /** @param {string} name @returns {(message: object) => void} */
  const reporter = (name) => (message) =>
    emit?.(secret + stringify({ __proto__: null, name, message: { __proto__: null, ...message } }));
  const isWorker = !scope.document;
  // A frame's first, blank document counts as loaded, though no script has run in it.
  const ranFirst = isWorker
    ? isLate
    : !!scope.Document.prototype.querySelector.call(scope.document, "script, body *");
  /** @param {unknown} [renewed] The binding of a new debugger session. */
  function greet(renewed) {
    emit = renewed ?? emit;
    for (const name in operations) operations[name].metAgain?.();
    reporter("")({ isWorker, isLate: ranFirst });
  }
  /** @type {any} */
  const operations = { __proto__: null, "": { greet } };
  const shared = { __proto__: null, signal };
  for (const name of Object.keys(installers))
    operations[name] = installers[name](reporter(name), secret, shared);
  /** @param {string} given @param {string} name @param {string} operation @param {unknown} args */
  const value = (given, name, operation, args) =>
    given === secret ? operations[name][operation](args) : undefined;
  Object.defineProperty(scope, entry, { value });
  // The Back button brings a document back with no script run anew.
  if (!isWorker) addEventListener("pageshow", (event) => event.isTrusted && event.persisted && greet(), true);
  greet();
}

/**
 * @param {AttachedTab} tab @param {string} [sessionId] A cross-origin frame's, or a worker's.
 * @param {{isRunning: boolean, maySleep: boolean}} [worker] Given for a worker. A service worker that
 *   sleeps answers nothing, so nothing waits for it.
 */
export async function installRealmScripts(tab, sessionId, worker) {
  // Once the names are known, the commands go out at once: before whatever lets a waiting target start.
  if (!names.secret) await named;
  const installers = [...scripts.values()].map(
    ({ name, install, constants }) =>
      `${JSON.stringify(name)}: (report, secret, shared) => (${install})(report, secret, ${JSON.stringify(constants)}, shared)`,
  );
  const given = JSON.stringify({ ...names, secret: secretOf(tab.id) });
  // Strict, so that no function of the page's can reach the arguments of ours that called it.
  const source = `"use strict"; (${enter})(${given}, {${installers}}, ${!!worker?.isRunning})`;
  const sending = Promise.all([
    tab.send("Runtime.addBinding", { name: names.binding }, sessionId),
    worker
      ? tab.send("Runtime.evaluate", { expression: source, silent: true }, sessionId)
      : tab.send("Page.addScriptToEvaluateOnNewDocument", { source, runImmediately: true }, sessionId),
  ]);
  if (worker?.maySleep) return void (await sending);
  const pending = installing.get(tab) ?? new Set();
  installing.set(tab, pending.add(sending));
  await sending.finally(() => pending.delete(sending));
}

/** @param {AttachedTab} tab */
export const isInstalling = (tab) => !!installing.get(tab)?.size;

/** A frame or a worker may have more inside it. @param {AttachedTab} tab */
export async function whenInstalled(tab) {
  while (isInstalling(tab)) await Promise.allSettled([...(installing.get(tab) ?? [])]);
}

/**
 * Calls an operation that a script's `install` returned. Fails if the realm or the debugger has gone.
 * @param {Realm} realm @param {string} name @param {string} operation @param {unknown} [args]
 */
export async function callRealm(
  { tab, sessionId, contextId },
  name,
  operation,
  args = null,
  userGesture = false,
) {
  const given = JSON.stringify([secretOf(tab.id), name, operation, args]).slice(1, -1);
  const call = {
    expression: `${names.entry}(${given})`,
    contextId,
    returnByValue: true,
    silent: true,
    userGesture,
  };
  const { result, exceptionDetails } = await tab.send("Runtime.evaluate", call, sessionId);
  if (exceptionDetails) throw new Error(`The page's ${name} script failed.`);
  return result.value;
}

/** @param {AttachedTab} tab @param {(realm: Realm) => boolean} isGone */
export function dropRealms(tab, isGone) {
  for (const [key, realm] of realms.get(tab) ?? []) {
    if (!isGone(realm)) continue;
    realms.get(tab)?.delete(key);
    for (const script of scripts.values()) script.onGone?.(realm);
  }
}

/** @param {AttachedTab} tab @param {any} params Of Runtime.bindingCalled. @param {string} [sessionId] */
export async function realmReported(tab, { payload, executionContextId: contextId }, sessionId) {
  if (!names.secret) await named;
  const secret = secretOf(tab.id);
  if (!payload.startsWith(secret)) return;
  const { name, message } = JSON.parse(payload.slice(secret.length));
  const known = realms.get(tab) ?? new Map();
  realms.set(tab, known);
  const key = `${sessionId}:${contextId}`;
  const isNew = !known.has(key);
  // A new worker has missed the greeting.
  if (isNew) known.set(key, { tab, sessionId, contextId, isWorker: false, isLate: true });
  const realm = Object.assign(known.get(key), name ? {} : message);
  if (isNew || !name)
    for (const { onReady } of scripts.values()) Promise.resolve(onReady?.(realm)).catch(ignore);
  return scripts.get(name)?.onReport?.(realm, message);
}
