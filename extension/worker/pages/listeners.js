/** Finds the controls that only an event listener gives away. No script can see listeners, but the debugger can. */
import { ignore } from "../fault.js";
import { askAll } from "./content-scripts.js";
import { contextOf, contextsOf } from "./contexts.js";

/** @typedef {import("./contexts.js").Context} Context */

/** The debugger gets no answer while a navigation is held, and a sync must not wait for that. */
const PATIENCE_MS = 1000;
const PRESSES = /^(click|mousedown|pointerdown)$/;
const MAX_ELEMENTS = 5000;
const MAX_NEW = 200;
const MAX_SOURCE = 5000;
/** Some frameworks give every control such a handler. */
const DOES_NOTHING = /^[^{}]{0,40}\{\s*\}$/;

/** The nodes already announced. @type {WeakMap<Context, Set<number>>} */
const announced = new WeakMap();

/** Runs in the page: names each node to our own scripts by an event that nothing else listens for. @param {string} signal @param {Node[]} nodes */
function announce(signal, ...nodes) {
  for (const node of nodes)
    EventTarget.prototype.dispatchEvent.call(node, new Event(signal, { composed: true }));
}

/** @param {AttachedTab} tab @param {Context} context */
async function learnIn(tab, context) {
  const objectGroup = context.uniqueId;
  /** @param {string} method @param {Record<string, unknown>} params */
  const send = (method, params) => tab.send(method, params, context.sessionId);
  const expression = `Document.prototype.getElementsByTagName.call(document, "*").length <= ${MAX_ELEMENTS} && document`;
  // For an object in a group, Chrome would also send each listener's source, which in an app is megabytes.
  const { objectId } = (await send("Runtime.evaluate", { expression, uniqueContextId: context.uniqueId }))
    .result;
  if (!objectId) return;
  /** @type {{listeners: {type: string, backendNodeId: number}[]}} */
  const { listeners } = await send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true });
  const known = announced.get(context) ?? new Set();
  const pressed = new Set(
    listeners.filter(({ type }) => PRESSES.test(type)).map((listener) => listener.backendNodeId),
  );
  const fresh = [...pressed.difference(known)].slice(0, MAX_NEW);
  announced.set(context, known.union(new Set(fresh)));
  const resolving = fresh.map((backendNodeId) =>
    send("DOM.resolveNode", { backendNodeId, executionContextId: context.id, objectGroup }).catch(ignore),
  );
  const heeding = fresh.length && askAll(tab, "heedListeners", () => ({ signal: tab.signal }));
  const [resolved] = await Promise.all([Promise.all(resolving), heeding]);
  const nodes = resolved.flatMap((node) => (node?.object.objectId ? { objectId: node.object.objectId } : []));
  if (nodes.length) {
    await send("Runtime.callFunctionOn", {
      objectId,
      functionDeclaration: String(announce),
      arguments: [{ value: tab.signal }, ...nodes],
    });
  }
  send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
  send("Runtime.releaseObject", { objectId }).catch(ignore);
}

/** @param {AttachedTab} tab */
export async function learnListeners(tab) {
  if (!tab.hasDebugger) return;
  tab.dirty = false;
  const learning = contextsOf(tab)
    .filter((context) => context.isDefault)
    .map((context) => learnIn(tab, context));
  await tab.bounded(Promise.allSettled(learning), PATIENCE_MS).catch(ignore);
}

/**
 * What would run if an element were clicked. It comes back as far as the debugger can tell in time.
 * @param {AttachedTab} tab @param {Protocol.ListClickHandlers} request @returns {Promise<Protocol.ClickHandlers>}
 */
export async function listClickHandlers(tab, { target, inherited }) {
  if (!tab.hasDebugger) return {};
  const context = await contextOf(tab, target.document);
  const objectGroup = crypto.randomUUID();
  /** @param {string} method @param {object} params */
  const send = (method, params) => tab.bounded(tab.send(method, params, context.sessionId), PATIENCE_MS);
  const expression = `[...Tree.lineage(Inventory.elementOf(${Number(target.node)})).map(FormMembers.real), document]`;
  const lineage = await send("Runtime.evaluate", { expression, uniqueContextId: context.ownId, objectGroup });
  const members = await send("Runtime.getProperties", {
    objectId: lineage.result.objectId,
    ownProperties: true,
  });
  /** @param {{value: {objectId: string}}} member @returns {Promise<string[]>} */
  async function sourcesOn({ value: { objectId } }) {
    // A listener shows only to the world that added it.
    const { backendNodeId } = (await send("DOM.describeNode", { objectId })).node;
    const { object } = await send("DOM.resolveNode", {
      backendNodeId,
      executionContextId: context.id,
      objectGroup,
    });
    /** @type {{listeners: {type: string, handler?: {description: string}}[]}} */
    const { listeners } = await send("DOMDebugger.getEventListeners", { objectId: object.objectId });
    return listeners
      .filter(({ type }) => PRESSES.test(type))
      .map(({ handler }) => handler?.description.slice(0, MAX_SOURCE) ?? "")
      .filter((source) => !DOES_NOTHING.test(source));
  }
  const nodes = members.result.filter((/** @type {any} */ member) => member.value?.subtype === "node");
  const [own = [], ...above] = await Promise.all((inherited ? nodes : nodes.slice(0, 1)).map(sourcesOn));
  send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
  return { own, inherited: above.flat() };
}
