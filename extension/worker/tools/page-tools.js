/** A tab's WebMCP tools: tells the bridge whenever a sync finds them changed, and calls them. */
import { Fault, ignore } from "../fault.js";
import { beginWatch, settle } from "../input/settle.js";
import { Watch } from "../input/watch.js";
import { hasStalledWrite } from "../interception/writes.js";
import { notify } from "../link/socket.js";
import { ask, askAll, injectToolServer } from "../pages/content-scripts.js";
import { gather } from "../secrets/redaction.js";
import { keep } from "../secrets/vault.js";
import { attachedTabs } from "../tabs/attached.js";
import { followLeaving, toolDocuments } from "./leaving.js";

/** @typedef {{frame: Frame, result: ResultOf<"sync">}} Answer */

/** What the bridge was last told of each tab. @type {WeakMap<AttachedTab, string>} */
let told = new WeakMap();
/** The documents in which the second try failed too, such as frames that may run no script. @type {WeakMap<AttachedTab, Set<string>>} */
const deaf = new WeakMap();

/** @param {AttachedTab} tab @param {Omit<Protocol.ToolsReported, "tabId" | "acting">} listing */
function tell(tab, listing) {
  const json = JSON.stringify(listing);
  if (told.get(tab) !== json) notify("tools", { tabId: tab.id, acting: !!tab.watch, ...listing });
  told.set(tab, json);
}

/**
 * Passes on the tools in a sync's answers. The event reaches the bridge before that sync's own answer.
 * @param {AttachedTab} tab @param {Answer[]} answers
 */
export async function reportTools(tab, answers) {
  const [wasDeaf, isDeaf] = [deaf.get(tab), new Set()];
  const reports = answers.map(async ({ frame: { documentId }, result }) => {
    let report = result.tools;
    if (!report && !wasDeaf?.has(documentId)) {
      const injecting = tab.bounded(injectToolServer(tab, documentId), 1000);
      report = await injecting
        .then(() => ask(tab, documentId, "lookAtTools", { document: documentId, thorough: true }))
        .catch(() => null);
    }
    if (!report) isDeaf.add(documentId);
    return report;
  });
  const found = await Promise.all(reports);
  deaf.set(tab, isDeaf);
  // A page with no tools reads the same from one document to the next, and so costs no event.
  const frames = answers.flatMap(({ frame, result: { delta } }, place) => {
    const report = found[place];
    if (!report?.tools?.length) return [];
    const { mechanism, tools } = report;
    return {
      frameId: frame.frameId,
      document: frame.documentId,
      url: delta.url,
      origin: delta.origin,
      mechanism,
      tools,
    };
  });
  toolDocuments.set(tab, frames.length ? answers.map(({ frame }) => frame.documentId) : []);
  tell(tab, { origin: answers[0]?.result.delta.origin ?? "", mechanism: found[0]?.mechanism ?? {}, frames });
}

/** An event may have been lost with the link. */
export function forgetToldTools() {
  told = new WeakMap();
}

/** No sync will ever answer for an error page or one of the browser's own. */
export function followToolLists() {
  followLeaving();
  /** @param {{tabId: number, frameId: number}} details */
  function clear({ tabId, frameId }) {
    const tab = attachedTabs.get(tabId);
    if (tab && told.has(tab) && !frameId) tell(tab, { origin: "", mechanism: {}, frames: [] });
  }
  const { onCommitted, onErrorOccurred } = chrome.webNavigation;
  onCommitted.addListener((details) => /^(https?|file|about):/.test(details.url) || clear(details));
  onErrorOccurred.addListener((details) => details.error === "net::ERR_ABORTED" || clear(details));
}

const PROBE_MS = 3000;
const CANCEL_MS = 1000;
/** The debugger's word on an exception can come a little after the page's. */
const EXCEPTION_MS = 150;
const MAX_EXCEPTION = 4000;

/** @param {AttachedTab} tab */
export const probeTools = (tab) => askAll(tab, "probeTools", undefined, PROBE_MS).then(ignore, ignore);

/** The browser hides from a caller what a tool threw, but tells the debugger. @param {AttachedTab} tab */
async function overhear(tab) {
  let thrown = "";
  /** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
  function hear(source, method, params) {
    if (source.tabId !== tab.id || method !== "WebMCP.toolResponded" || !params.exception) return;
    const { description, value } = params.exception;
    [thrown] = String(description ?? value)
      .slice(0, MAX_EXCEPTION)
      .split(/\n\s+at /);
    tab.changed();
  }
  /** @param {string} command */
  const sendAll = (command) =>
    Promise.allSettled([undefined, ...tab.frameSessions].map((session) => tab.send(command, {}, session)));
  chrome.debugger.onEvent.addListener(hear);
  await tab.bounded(sendAll("WebMCP.enable"), CANCEL_MS).catch(ignore);
  return {
    thrown: () => thrown,
    end() {
      chrome.debugger.onEvent.removeListener(hear);
      sendAll("WebMCP.disable");
    },
  };
}

/** @param {AttachedTab} tab @param {Watch} watch @param {string} document @param {number} ms @returns {Promise<Protocol.PageToolResult>} */
async function outcomeOf(tab, watch, document, ms) {
  /** @type {PromiseWithResolvers<Protocol.PageToolResult>} */
  const { promise: stalled, resolve } = Promise.withResolvers();
  const check = () => hasStalledWrite(tab.id, watch.startedAt) && resolve({ fate: "held" });
  tab.addEventListener("change", check);
  try {
    check();
    return await Promise.race([ask(tab, document, "toolOutcome", undefined, ms), stalled]);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    if (error.code !== "unresponsive") return { fate: "interrupted" };
    await ask(tab, document, "cancelTool", undefined, CANCEL_MS).catch(ignore);
    return { fate: "timeout" };
  } finally {
    tab.removeEventListener("change", check);
  }
}

/**
 * Calls a tool once, and for a bounded time. With no `start`, goes on waiting for a tool whose write was held.
 * @param {AttachedTab} tab @param {Protocol.CallTool} request
 */
export async function callTool(tab, { document, timeout, start, secrets }) {
  await tab.wake();
  for (const value of secrets) keep({ value, kind: "typed", tab: tab.id });
  const ear = await overhear(tab);
  try {
    const watch = start ? await beginWatch(tab, document, "script") : (tab.watch ?? new Watch());
    // With no answer the tool may have started all the same, so nothing from here on is a refusal.
    const fault = start && (await ask(tab, document, "startTool", start).then(ignore, (error) => error));
    /** @type {Protocol.PageToolResult} */
    const outcome =
      fault?.code === "stale" ? { fate: "lost" } : await outcomeOf(tab, watch, document, timeout);
    if (outcome.fate === "threw" && !ear.thrown()) await tab.nextChange(EXCEPTION_MS);
    watch.inputAt = Date.now();
    const settled = await settle(tab, { hasty: outcome.fate === "timeout" });
    if (outcome.fate !== "timeout") await gather(tab);
    return { ...settled, result: { ...outcome, thrown: ear.thrown() } };
  } finally {
    ear.end();
  }
}

/** @param {AttachedTab} tab @param {Protocol.ReadToolAnswer} request @returns {Promise<Protocol.ToolAnswer>} */
export async function readToolAnswer(tab, { document }) {
  const [result] = await Promise.all([ask(tab, document, "linkedData"), gather(tab)]);
  return { result };
}
