/** Runs an agent's script in one document, under any content security policy and for a bounded time. */
import { Fault, ignore, messageOf } from "../fault.js";
import { beginWatch, endWatch, settle } from "../input/settle.js";
import { gather } from "../secrets/redaction.js";
import { needDebugger } from "../tabs/attached.js";
import { contextOf } from "./contexts.js";

/** @typedef {import("./contexts.js").Context} Context */

const GROUP = "tabwarden-script";
const STOPPING_MS = 2000;
const MAX_CHARACTERS = 100_000;

/**
 * Runs in the page. Calls or awaits what the script gave, and makes bounded JSON of it.
 * @param {any} given @param {any[] | null} args With none, a function is not called. @param {number} room
 */
async function finish(given, args, room) {
  const above = new Set();
  /** @param {any} value @returns {unknown} */
  function plain(value) {
    room -= 4;
    if (value === null || value === undefined) return null;
    if (typeof value === "boolean" || Number.isFinite(value)) return value;
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (typeof value !== "object" || value instanceof Error || value instanceof RegExp) {
      const [text, kept] = [String(value), Math.max(room, 0)];
      room -= text.length;
      return text.length > kept ? `${text.slice(0, kept)}…` : text;
    }
    if (above.has(value) || above.size > 12) return "…";
    above.add(value);
    const copy = typeof value.toJSON === "function" ? plain(value.toJSON()) : members(value);
    above.delete(value);
    return copy;
  }
  /** @param {any} value */
  function members(value) {
    const isList = Symbol.iterator in value;
    const kept = [];
    for (const member of isList ? value : Object.keys(value)) {
      if (room < 0) {
        kept.push(isList ? "…" : ["…", "…"]);
        break;
      }
      kept.push(isList ? plain(member) : [plain(member), plain(value[member])]);
    }
    return isList ? kept : Object.fromEntries(/** @type {any} */ (kept));
  }
  if (typeof given !== "function" || !args) return plain(await given);
  let element = null;
  try {
    element = typeof args[0] === "string" ? Document.prototype.querySelector.call(document, args[0]) : null;
  } catch {
    // A first argument that is no selector is plain text.
  }
  return plain(await given(...(element ? [element, ...args.slice(1)] : args)));
}

/**
 * Decides the script's form by compiling it: trying each form in turn could run it twice.
 * @param {AttachedTab} tab @param {Context} context @param {string} source @param {unknown[]} args
 */
async function formOf(tab, { id, sessionId }, source, args) {
  /** @param {string} expression */
  async function problemWith(expression) {
    const request = { expression, sourceURL: "", persistScript: false, executionContextId: id };
    return (await tab.bounded(tab.send("Runtime.compileScript", request, sessionId))).exceptionDetails;
  }
  /** Chrome can time an evaluation out but not a later call, so a function is called within it. @param {string} given */
  const finished = (given) => ({
    expression: `(async () => (${finish})((${given}\n), ${JSON.stringify(args)}, ${MAX_CHARACTERS}))()`,
    returnByValue: true,
  });
  const asExpression = finished(source.replace(/[;\s]+$/, ""));
  const asBlock = { expression: `{${source}\n}` };
  const asBody = finished(`async () => {${source}\n}`);
  if (!(await problemWith(asExpression.expression))) return asExpression;
  if (!(await problemWith(asBlock.expression))) return asBlock;
  const problem = await problemWith(asBody.expression);
  if (problem) throw new Fault("invalid", `The script does not compile: ${thrown(problem)}`);
  // Only the console's mode gives the last statement's value after an `await`.
  return /\breturn\b/.test(source) ? asBody : { ...asBlock, replMode: true };
}

/** @param {any} details */
const thrown = ({ exception, text }) =>
  String(exception?.description ?? exception?.value ?? text)
    .split(/\n\s+at /)[0]
    .slice(0, MAX_CHARACTERS);

/** @param {AttachedTab} tab @param {Context} context @param {object} form @returns {Promise<Protocol.ScriptResult>} */
async function execute(tab, { uniqueId, sessionId }, form) {
  const common = { uniqueContextId: uniqueId, awaitPromise: true, objectGroup: GROUP };
  const first = await tab.send("Runtime.evaluate", { ...common, ...form }, sessionId);
  if (first.exceptionDetails) return { error: thrown(first.exceptionDetails) };
  const { objectId, value, unserializableValue } = first.result;
  if (!objectId) return { value: unserializableValue ?? (typeof value === "string" ? cut(value) : value) };
  const call = {
    ...common,
    functionDeclaration: String(finish),
    arguments: [{ objectId }, { value: null }, { value: MAX_CHARACTERS }],
    returnByValue: true,
  };
  const { result, exceptionDetails } = await tab.send("Runtime.callFunctionOn", call, sessionId);
  return exceptionDetails ? { error: thrown(exceptionDetails) } : { value: result.value };
}

/** @param {string} text */
const cut = (text) => (text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS)}…` : text);

/** @param {AttachedTab} tab @param {Protocol.RunScript} request */
export async function runScript(tab, { document, source, args, seconds }) {
  await needDebugger(tab, "A script");
  await tab.wake();
  const context = await contextOf(tab, document);
  const form = await formOf(tab, context, source, args);
  await gather(tab);
  const watch = await beginWatch(tab, document, "script");
  const timeout = seconds * 1000;
  /** @type {Protocol.ScriptResult} */
  let outcome;
  try {
    outcome = await tab.bounded(execute(tab, context, { ...form, timeout }), timeout + STOPPING_MS);
  } catch (error) {
    if (/uniqueContextId not found/.test(messageOf(error)))
      throw new Fault("changed", "The page was replaced just before the script would have run.");
    outcome = { unfinished: true };
    if (Date.now() >= watch.startedAt + timeout) {
      const fate = error instanceof Fault ? "may still be running" : "was stopped";
      outcome.error = `It took over ${seconds} seconds, and ${fate}.`;
    }
  }
  watch.inputAt = Date.now();
  tab.send("Runtime.releaseObjectGroup", { objectGroup: GROUP }, context.sessionId).catch(ignore);
  const settled = await settle(tab);
  await gather(tab);
  return { ...settled, result: outcome };
}

/**
 * Chrome keeps a login that it has filled in from the page until a first gesture, and then enters it with
 * trusted events. Within an action's window those are not taken for the person's.
 * @param {AttachedTab} tab @param {Protocol.RevealAutofill} request
 */
export async function revealAutofill(tab, { document }) {
  await tab.wake();
  if (!tab.hasDebugger) return false;
  const { uniqueId, sessionId } = await contextOf(tab, document);
  await beginWatch(tab, document, "script");
  try {
    const gesture = { expression: "", uniqueContextId: uniqueId, userGesture: true };
    // A password manager's menu may come with the fields' focus events, and take the debugger.
    await tab.bounded(tab.send("Runtime.evaluate", gesture, sessionId).catch(ignore));
    await settle(tab);
  } finally {
    endWatch(tab);
  }
  return true;
}
