/** Finds the ways in which a page can send a message past the hook, so that input asks before it runs. */
import { ignore } from "../fault.js";
import { notify } from "../link/socket.js";
import { framesOf } from "../pages/content-scripts.js";
import { log } from "../tabs/traffic.js";
import { isExcused } from "./blocking.js";
import { messagesOf } from "./bodies.js";
import { giveBack, hooksOf, inputTimes, updateHooks } from "./messages.js";
import { notePassed } from "./passed-messages.js";
import { isInstalling, realmsOf, whenInstalled } from "./realms.js";
import { isHolding } from "./writes.js";

/** @typedef {import("./realms.js").Realm} Realm */

const GROUP = "tabwarden-connections";
const INSTALL_MS = 1000;
const SEARCH_MS = 8000;
const READ_MS = 5000;
/** For how long after an input an unheld frame is put down to it. */
const LATE_MS = 30_000;
const MAX_REPORTED = 20;
const MAX_SOCKETS = 200;
const RELOAD = "Loading the page again may mend that";
const KEPT_SEND = `it took hold of a socket's send before the tab was attached. ${RELOAD}`;
const SAVES_SEND = String.raw`(WebSocket|RTCDataChannel)\.prototype\.send\b`;
const MAY_CONNECT = /WebSocket|WebTransport|\bimport(Scripts)?\b/;

/** What was found in each realm whose scripts ran before the hook. @type {WeakMap<Realm, Promise<string>>} */
const searches = new WeakMap();
/** Those beside which a frame was seen to leave unheld. @type {WeakSet<Realm>} */
const leaking = new WeakSet();
/** Tabs whose last input was put to the operator for one of these reasons. @type {WeakSet<AttachedTab>} */
const warned = new WeakSet();
/** @type {WeakMap<AttachedTab, {action: number, reported: number, own: Set<string>}>} */
const leaks = new WeakMap();
/** By the debugger's id. It gives none for a socket that was open before it came. @type {Map<string, string>} */
const addresses = new Map();
/** By its target's id, whether a shared worker's script could open a connection. @type {Map<string, Promise<boolean>>} */
const sharedWorkers = new Map();

/** Runs in the page. Picks the open connections and the bound `send`s out of its heap. @this {any[]} */
function pickOut() {
  const scope = /** @type {any} */ (globalThis);
  /** @type {Function[]} */
  const bound = [];
  let [sockets, streams] = [0, 0];
  /** @param {object} value @param {string} kind */
  const is = (value, kind) =>
    scope[kind] && Object.prototype.isPrototypeOf.call(scope[kind].prototype, value);
  for (const value of this) {
    try {
      if (typeof value === "function") {
        if (Object.getOwnPropertyDescriptor(value, "name")?.value === "bound send") bound.push(value);
      } else if (is(value, "WebSocket")) sockets += Number(value.readyState <= 1);
      else if (is(value, "RTCDataChannel")) sockets += Number(value.readyState !== "closed");
      else if (is(value, "WebSocketStream") || is(value, "WebTransport")) streams++;
    } catch {
      // A subclass's prototype is no connection.
    }
  }
  return Object.assign(bound, { sockets, streams });
}

/** Whether any of the session's scripts may have saved the browser's own `send`. @param {Realm} realm */
async function scriptsSaveSend({ tab, sessionId, contextId }) {
  /** @type {string[]} */
  const scripts = [];
  /** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
  function hear(source, method, params) {
    const isOurs = source.tabId === tab.id && source.sessionId === sessionId;
    if (isOurs && method === "Debugger.scriptParsed" && params.executionContextId === contextId)
      scripts.push(params.scriptId);
  }
  chrome.debugger.onEvent.addListener(hear);
  try {
    await Promise.all([
      tab.send("Debugger.enable", {}, sessionId),
      tab.send("Debugger.setSkipAllPauses", { skip: true }, sessionId),
    ]);
    const query = { query: SAVES_SEND, isRegex: true, caseSensitive: true };
    const searching = scripts.map((scriptId) =>
      tab.send("Debugger.searchInContent", { scriptId, ...query }, sessionId).catch(ignore),
    );
    return (await Promise.all(searching)).some((found) => found?.result.length);
  } finally {
    chrome.debugger.onEvent.removeListener(hear);
    await tab.send("Debugger.disable", {}, sessionId);
  }
}

/** What the page kept from before the hook came cannot grow, so this is needed once. @param {Realm} realm */
async function search(realm) {
  const { tab, sessionId, contextId } = realm;
  /** @param {string} method @param {object} params */
  const send = (method, params) =>
    tab.send(`Runtime.${method}`, { objectGroup: GROUP, ...params }, sessionId);
  /** @param {{objectId: string}} object @returns {Promise<Record<string, any>>} */
  async function membersOf({ objectId }) {
    const { result, internalProperties = [] } = await send("getProperties", {
      objectId,
      ownProperties: true,
    });
    return Object.fromEntries([...result, ...internalProperties].map(({ name, value }) => [name, value]));
  }
  try {
    const root = await send("evaluate", { expression: "Object.getPrototypeOf({})", contextId });
    const { objects } = await send("queryObjects", { prototypeObjectId: root.result.objectId });
    const picked = await send("callFunctionOn", {
      objectId: objects.objectId,
      functionDeclaration: `${pickOut}`,
    });
    const { sockets, streams, ...rest } = await membersOf(picked.result);
    if (streams.value) return `it opened a stream to its server before the tab was attached. ${RELOAD}`;
    if (!sockets.value) return "";
    for (const bound of Object.values(rest).filter((member) => member?.type === "function")) {
      const { "[[TargetFunction]]": target, "[[BoundThis]]": self } = await membersOf(bound);
      const isNative = target?.subtype !== "proxy" && /\[native code]/.test(target?.description);
      if (isNative && self?.className !== "XMLHttpRequest") return KEPT_SEND;
    }
    return (await scriptsSaveSend(realm)) ? KEPT_SEND : "";
  } finally {
    await send("releaseObjectGroup", {});
  }
}

/** A script that cannot be read may do anything. @param {string} url */
const mayConnect = (url) =>
  fetch(url, { signal: AbortSignal.timeout(READ_MS) })
    .then(async (response) => !response.ok || MAY_CONNECT.test(await response.text()))
    .catch(() => true);

/** @param {AttachedTab} tab */
const originsIn = async (tab) => (await framesOf(tab)).map(({ url }) => new URL(url).origin);

/** Whether an input may start this shared worker: it cannot connect, or its card has said so. @param {AttachedTab} tab @param {string} url */
export async function mayStartWorker(tab, url) {
  if (warned.has(tab) || isExcused(tab.id)) return true;
  return (await originsIn(tab)).includes(new URL(url).origin) && !(await mayConnect(url));
}

/** A shared worker belongs to no tab, so it has no hook. @param {AttachedTab} tab */
async function hasSharedConnection(tab) {
  const targets = await chrome.debugger.getTargets();
  // Chrome lists only shared and service workers as workers, and tells them apart by their titles.
  const workers = targets.filter(
    ({ type, title, url }) =>
      type === "worker" && !title.startsWith("Service Worker ") && /^(blob:)?http/.test(url),
  );
  if (!workers.length) return false;
  const origins = await originsIn(tab);
  const shared = workers.filter(({ url }) => origins.includes(new URL(url).origin));
  const checks = shared.map(({ id, url }) => {
    const check = sharedWorkers.get(id) ?? mayConnect(url);
    sharedWorkers.set(id, check);
    return check;
  });
  return (await Promise.all(checks)).includes(true);
}

/** @param {AttachedTab} tab */
async function findProblem(tab) {
  await tab.bounded(whenInstalled(tab), INSTALL_MS).catch(ignore);
  await updateHooks(tab);
  if (isInstalling(tab) || hooksOf(tab).some((hook) => hook.holding === null))
    return "one of its frames or workers does not answer";
  const realms = realmsOf(tab);
  if (realms.some((realm) => leaking.has(realm))) return `it has sent a message past the hold. ${RELOAD}`;
  if (await hasSharedConnection(tab)) return "it has a shared worker, which may have a connection of its own";
  for (const realm of realms.filter(({ isLate }) => isLate)) {
    if (!searches.has(realm)) searches.set(realm, search(realm));
    const problem = await tab
      .bounded(/** @type {Promise<string>} */ (searches.get(realm)), SEARCH_MS)
      .catch(() => {
        searches.delete(realm);
        return realmsOf(tab).includes(realm) ? "its connections could not be looked at" : "";
      });
    if (problem) return problem;
  }
  return "";
}

/** Why an input could make the page send something that nothing holds, if it could. @param {AttachedTab} tab */
export async function holdProblem(tab) {
  await tab.regain();
  const problem = tab.debuggerProblem || (tab.obstacle ? "" : await findProblem(tab));
  if (problem) warned.add(tab);
  else warned.delete(tab);
  return problem;
}

/** The operator has approved an input that nothing can hold, so a hook with no debugger must not either. @param {AttachedTab} tab */
export const passApprovedMessages = (tab) =>
  !tab.hasDebugger && (warned.has(tab) || isExcused(tab.id)) ? giveBack(tab) : undefined;

/** @param {AttachedTab} _tab @param {{requestId: string, url: string}} params Of Network.webSocketCreated. */
export function socketCreated(_tab, { requestId, url }) {
  addresses.set(requestId, url);
  if (addresses.size > MAX_SOCKETS) addresses.delete(addresses.keys().next().value ?? "");
}

/** Not what the page has also sent with no input, and not all of a flood. @param {AttachedTab} tab @param {string} data */
function isWorthReporting(tab, data) {
  const seen = leaks.get(tab) ?? { action: 0, reported: 0, own: new Set() };
  leaks.set(tab, seen);
  if (Date.now() > Math.max(...inputTimes(tab)) + LATE_MS) {
    if (seen.own.size < MAX_REPORTED) seen.own.add(data);
    return false;
  }
  const action = tab.watch?.startedAt ?? seen.action;
  if (action !== seen.action) Object.assign(seen, { action, reported: 0 });
  return isHolding(tab.id) && !seen.own.has(data) && seen.reported++ < MAX_REPORTED;
}

/** Each frame must have been announced by a hook. @param {AttachedTab} tab @param {any} params Of Network.webSocketFrameSent. @param {string} [sessionId] */
export async function frameSent(tab, { requestId, response: { opcode, payloadData } }, sessionId) {
  const hooks = hooksOf(tab).filter(({ realm }) => realm.sessionId === sessionId);
  const sender = hooks.find((hook) => hook.announced > 0);
  // The tracer has seen any other.
  if (!sender || sender.realm.isWorker) tab.watch?.noteUntracedMessage();
  const binary = opcode !== 1;
  const read = () => ({ data: binary ? atob(payloadData) : payloadData, binary, complete: true });
  if (tab.watch?.document && !isHolding(tab.id)) notePassed(tab.watch, addresses.get(requestId), read());
  if (sender) return void sender.announced--;
  if (!hooks.length || isInstalling(tab)) return;
  for (const { realm } of hooks) leaking.add(realm);
  if (!isWorthReporting(tab, payloadData)) return;
  const wasWarned = warned.has(tab);
  const url = addresses.get(requestId) ?? `${new URL((await chrome.tabs.get(tab.id)).url ?? "").origin}/`;
  const sent = { method: "SEND", url, resource: "WebSocket" };
  // The input's own card has said that this might happen.
  if (wasWarned) return log(tab, { kind: "network", text: url, method: "SEND", resource: "WebSocket" });
  notify("write", {
    id: crypto.randomUUID(),
    tabId: tab.id,
    ...sent,
    ...messagesOf([read()]),
    escaped: true,
  });
}
