/** Talks to the content scripts in an attached tab's frames, and puts them there first if need be. */
import { Fault, ignore, messageOf } from "../fault.js";
import { injectTouchRelay } from "../interception/realms.js";
import { notify } from "../link/socket.js";
import { serveModelContext } from "../tools/model-context.js";

/** @typedef {{tabId: number, port: chrome.runtime.Port, awaited: Map<number, PromiseWithResolvers<any>>}} Line */

/** One lasting port to each document, so that no message has to open a channel of its own. @type {Map<string, Line>} */
const lines = new Map();
let lastId = 0;

/** @param {number} tabId @param {string} document */
function connect(tabId, document) {
  /** @type {Line} */
  const line = { tabId, port: chrome.tabs.connect(tabId, { documentId: document }), awaited: new Map() };
  line.port.onMessage.addListener(({ id, part, ...answer }) => {
    if (part) return notify("walked", { ...part, tabId, document });
    line.awaited.get(id)?.resolve(answer);
    line.awaited.delete(id);
  });
  line.port.onDisconnect.addListener(() => hangUp(document, chrome.runtime.lastError?.message));
  lines.set(document, line);
  return line;
}

/** Fails whatever awaits the document's answer. @param {string} document */
function hangUp(document, why = "The document has gone.") {
  const line = lines.get(document);
  lines.delete(document);
  line?.port.disconnect();
  for (const { reject } of line?.awaited.values() ?? []) reject(new Error(why));
}

/** To each of a tab's documents that has our scripts, with no answer wanted. @param {number} tabId @param {Operation} op */
export function tellAll(tabId, op) {
  for (const line of lines.values()) if (line.tabId === tabId) line.port.postMessage({ id: 0, op });
}

/** Fails if the document has no scripts of ours, or goes before it answers. @param {number} tabId @param {string} document @param {object} message */
async function exchange(tabId, document, message) {
  const { port, awaited } = lines.get(document) ?? connect(tabId, document);
  const id = ++lastId;
  const answer = Promise.withResolvers();
  port.postMessage({ id, ...message });
  awaited.set(id, answer);
  return answer.promise;
}

/** In the order in which they load. */
export const PAGE_SCRIPTS =
  "form-members tree roles secret-table secret-fields secrets styles names surfaces record validation rhythm causes messages concealment changes boxes layout inventory sweep aim drops drags scrolling submission guard editors fields typing synthetic frames queries tools witness scene teaching foreign-frames pdf endpoint"
    .split(" ")
    .map((name) => `page/${name}.js`);
/** A stuck advertisement must not hold up the page around it. */
const SUBFRAME_MS = 2000;
const LOOKOUT_MS = 150;

/** Two questions to a new page must not both put the scripts there. @type {Map<string, Promise<unknown>>} */
const injections = new Map();

/** @param {AttachedTab} tab @param {string} document */
export const injectToolServer = (tab, document) =>
  chrome.scripting
    .executeScript({
      target: { tabId: tab.id, documentIds: [document] },
      world: "MAIN",
      func: serveModelContext,
      args: [document],
      injectImmediately: true,
    })
    .catch(ignore);

/** @param {AttachedTab} tab @param {string} document One that has none of our scripts. */
export function inject(tab, document) {
  if (!injections.has(document)) {
    const target = { tabId: tab.id, documentIds: [document] };
    injectToolServer(tab, document);
    injectTouchRelay(tab.id, document);
    const injecting = chrome.scripting.executeScript({
      target,
      files: PAGE_SCRIPTS,
      injectImmediately: true,
    });
    const forget = () => injections.delete(document);
    injecting.then(() => setTimeout(forget, SUBFRAME_MS), forget);
    injections.set(document, injecting);
  }
  return injections.get(document);
}

/** @param {AttachedTab} tab @param {string} document @param {object} message */
async function deliver(tab, document, message) {
  const send = () => exchange(tab.id, document, message);
  if (!lines.has(document)) await injections.get(document)?.catch(ignore);
  try {
    return await send();
  } catch (error) {
    if (!/Receiving end does not exist/.test(messageOf(error))) throw error;
    await inject(tab, document);
    return send();
  }
}

/** A page that Chrome keeps for the Back button may neither answer nor hang up. @param {string} document */
async function hangUpIfLeft(document) {
  const frame = await chrome.webNavigation.getFrame({ documentId: document });
  if (frame?.documentLifecycle === "active") return;
  hangUp(document);
  throw new Error("The document has gone.");
}

/**
 * Addressed by document, so that a request can never reach the page that replaced the one meant.
 * @template {Operation} Op @param {AttachedTab} tab @param {string} document @param {Op} op
 * @param {ArgsOf<Op>} [args] @param {number} [ms] @returns {Promise<ResultOf<Op>>}
 */
export async function ask(tab, document, op, args, ms) {
  if (tab.obstacle) throw tab.obstacle;
  let answer;
  const { promise: left, reject } = Promise.withResolvers();
  const lookout = setInterval(() => hangUpIfLeft(document).catch(reject), LOOKOUT_MS);
  try {
    answer = await tab.bounded(Promise.race([deliver(tab, document, { op, args: args ?? {} }), left]), ms);
  } catch (error) {
    tab.forgetFrames();
    if (error instanceof Fault) throw error;
    if (/Cannot access|cannot be scripted|error page/.test(messageOf(error))) {
      throw new Fault("unavailable", "Chrome lets no extension read this page. Browse to a web address.");
    }
  } finally {
    clearInterval(lookout);
  }
  if (!answer) throw new Fault("stale", "The page was replaced meanwhile. Look at it again.");
  if (answer.fault) throw new Fault(answer.fault.code, answer.fault.message);
  return answer.result;
}

/** The frames that the tab shows now, the top one first. @param {AttachedTab} tab */
export async function framesOf(tab) {
  const listing = tab.frames ?? chrome.webNavigation.getAllFrames({ tabId: tab.id });
  tab.frames = listing;
  const all = await listing.catch((error) => {
    tab.forgetFrames();
    throw error;
  });
  const frames = all?.filter((frame) => frame.documentLifecycle === "active" && frame.documentId) ?? [];
  // Chrome announces a new frame, but not that one has gone.
  if (frames.length !== 1 || !tab.hasDebugger) tab.forgetFrames();
  if (!frames.length)
    throw tab.obstacle ?? new Fault("unavailable", "The tab has no page. Browse to an address.");
  return frames
    .filter((frame) => !frame.frameId || /^(https?|about|blob|data|file):/.test(frame.url))
    .sort((one, other) => one.frameId - other.frameId);
}

/**
 * Asks every frame. One below the top that fails or is slow is left out.
 * @template {Operation} Op @param {AttachedTab} tab @param {Op} op
 * @param {(frame: Frame) => ArgsOf<Op>} [argsFor] @param {number} [ms]
 */
export const askAll = async (tab, op, argsFor, ms) => askFrames(tab, await framesOf(tab), op, argsFor, ms);

/**
 * @template {Operation} Op @param {AttachedTab} tab @param {Frame[]} frames @param {Op} op
 * @param {(frame: Frame) => ArgsOf<Op>} [argsFor] @param {number} [ms]
 */
export async function askFrames(tab, frames, op, argsFor, ms) {
  const asked = frames.map(async (frame) => {
    const answer = ask(tab, frame.documentId, op, argsFor?.(frame), frame.frameId ? SUBFRAME_MS : ms);
    return { frame, result: await (frame.frameId ? answer.catch(ignore) : answer) };
  });
  const answers = await Promise.all(asked);
  if (tab.obstacle) throw tab.obstacle;
  return answers.flatMap(({ frame, result }) => (result === undefined ? [] : [{ frame, result }]));
}

/**
 * Asks the target's document about it.
 * @template {Operation} Op @param {AttachedTab} tab @param {Protocol.ElementAddress} target @param {Op} op
 * @param {Omit<ArgsOf<Op>, "node">} [args]
 */
export const tell = (tab, { document, node }, op, args) =>
  ask(tab, document, op, /** @type {ArgsOf<Op>} */ ({ node, ...args }));
