/** Calls one of a page's WebMCP tools: once, and for a bounded time. */
import { Fault, ignore } from "./fault.js";
import { ask, askAll } from "./pages.js";
import { beginWatch } from "./scripts.js";
import { gather } from "./secrets/redaction.js";
import { keep } from "./secrets/vault.js";
import { settle } from "./settle.js";
import { Watch } from "./watch.js";
import { hasStalledWrite } from "./writes.js";

/**
 * @typedef {import("./held.js").HeldTab} HeldTab
 * @typedef {{fate: string, text?: string, length?: number}} Outcome
 */

const PROBE_MS = 3000;
const CANCEL_MS = 1000;
/** The debugger's word on an exception can come a little after the page's. */
const EXCEPTION_MS = 150;
const MAX_EXCEPTION = 4000;

/** @param {HeldTab} tab */
export const probeTools = (tab) => askAll(tab, "probeTools", () => ({}), PROBE_MS).then(ignore, ignore);

/** The browser hides from a caller what a tool threw, but tells the debugger. @param {HeldTab} tab */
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

/** @param {HeldTab} tab @param {Watch} watch @param {string} document @param {number} ms @returns {Promise<Outcome>} */
async function outcomeOf(tab, watch, document, ms) {
  /** @type {PromiseWithResolvers<Outcome>} */
  const { promise: stalled, resolve } = Promise.withResolvers();
  const check = () => hasStalledWrite(tab.id, watch.startedAt) && resolve({ fate: "held" });
  tab.addEventListener("change", check);
  try {
    check();
    return await Promise.race([ask(tab, document, "toolOutcome", {}, ms), stalled]);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    if (error.code !== "unresponsive") return { fate: "interrupted" };
    await ask(tab, document, "cancelTool", {}, CANCEL_MS).catch(ignore);
    return { fate: "timeout" };
  } finally {
    tab.removeEventListener("change", check);
  }
}

/**
 * With no `start`, goes on waiting for a tool whose write was held.
 * @param {HeldTab} tab @param {{document: string, timeout: number, start?: object, secrets?: string[]}} request
 */
export async function callTool(tab, { document, timeout, start, secrets = [] }) {
  await tab.wake();
  for (const value of secrets) keep({ value, kind: "typed", tab: tab.id });
  const ear = await overhear(tab);
  try {
    const watch = start ? await beginWatch(tab, document, false) : (tab.watch ?? new Watch());
    // With no answer the tool may have started all the same, so nothing from here on is a refusal.
    const fault = start && (await ask(tab, document, "startTool", start).then(ignore, (error) => error));
    const outcome =
      fault?.code === "stale" ? { fate: "lost" } : await outcomeOf(tab, watch, document, timeout);
    if (outcome.fate === "threw" && !ear.thrown()) await tab.nextChange(EXCEPTION_MS);
    // What a tool changes follows no input event. Its end explains those changes, as a server's answer does.
    watch.inputAt = Date.now();
    watch.otherAnswers.push(watch.inputAt);
    const settled = await settle(tab, { hasty: outcome.fate === "timeout" });
    if (outcome.fate !== "timeout") await gather(tab);
    return { ...settled, result: { ...outcome, thrown: ear.thrown() } };
  } finally {
    ear.end();
  }
}
