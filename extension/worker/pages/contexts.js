/** The debugger names a document by its execution context, and everything else by its document id. */
import { Fault, ignore } from "../fault.js";
import { ask } from "./content-scripts.js";

/** @typedef {{id: number, uniqueId: string, origin: string, frameId: string, isDefault: boolean, sessionId?: string}} Context */

/** Oldest first. @type {WeakMap<AttachedTab, Context[]>} */
const contexts = new WeakMap();

/** @param {AttachedTab} tab */
export const contextsOf = (tab) => contexts.get(tab) ?? [];

/** @param {AttachedTab} tab @param {(context: Context) => boolean} isGone */
export function dropContexts(tab, isGone) {
  contexts.set(
    tab,
    contextsOf(tab).filter((context) => !isGone(context)),
  );
}

/** @param {AttachedTab} tab @param {any} params Of Runtime.executionContextCreated. @param {string} [sessionId] */
export function contextCreated(tab, { context: { id, uniqueId, origin, auxData } }, sessionId) {
  dropContexts(tab, (context) => context.uniqueId === uniqueId);
  contexts.set(tab, [...contextsOf(tab), { id, uniqueId, origin, sessionId, ...auxData }]);
}

/** @param {AttachedTab} tab @param {number} id @param {string} [sessionId] */
export const originOfContext = (tab, id, sessionId) =>
  contextsOf(tab).findLast((context) => context.id === id && context.sessionId === sessionId)?.origin;

/** @param {AttachedTab} tab @param {string} mark */
async function pageContextBeside(tab, mark) {
  // Listed first: if the marked context answers afterwards, no later document's can be among these.
  const known = contextsOf(tab);
  const own = known.filter((context) => context.origin === location.origin);
  const answers = own.map(async ({ uniqueId, sessionId, frameId }) => {
    const question = { expression: "globalThis.worldMark", uniqueContextId: uniqueId };
    const { result } = await tab.bounded(tab.send("Runtime.evaluate", question, sessionId));
    if (result.value !== mark) throw new Error("This is another document.");
    const page = known.findLast(
      (other) => other.isDefault && other.frameId === frameId && other.sessionId === sessionId,
    );
    return page && { ...page, ownId: uniqueId };
  });
  return Promise.any(answers).catch(ignore);
}

/**
 * The page's context in a document, with the extension's as `ownId`. Both ids die with that document.
 * @param {AttachedTab} tab @param {string} document
 */
export async function contextOf(tab, document) {
  const mark = crypto.randomUUID();
  await ask(tab, document, "markWorld", { mark });
  let context = await pageContextBeside(tab, mark);
  if (!context) {
    // A new worker has missed the contexts' announcements, and this repeats them.
    await tab.bounded(tab.send("Runtime.disable").then(() => tab.send("Runtime.enable")));
    context = await pageContextBeside(tab, mark);
  }
  if (context) return context;
  throw (
    tab.obstacle ?? new Fault("unavailable", 'The debugger cannot reach that frame. Try debug op "respawn".')
  );
}
