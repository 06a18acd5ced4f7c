/** Asks each frame of a tab what has changed, and spares it the work where Chrome knows of no redrawing. */
import { ignore } from "../fault.js";
import { tracerSignal } from "../interception/realms.js";
import { hasHeldWrite } from "../interception/writes.js";
import { keepFields, takeDoubtful } from "../secrets/vault.js";
import { navigationsSettledAt } from "../tools/leaving.js";
import { reportTools } from "../tools/page-tools.js";
import { ask, askFrames, framesOf } from "./content-scripts.js";
import { learnListeners } from "./listeners.js";
import { finishSearch, safeSearch } from "./queries.js";

const WALK_MS = 30_000;
/** The debugger gets no answer while a navigation waits for its server. */
const METRICS_MS = 300;
/** Up to this many elements, looking at each is quicker than asking Chrome. */
const TINY_PAGE = 100;

/** @type {WeakMap<AttachedTab, string>} */
const tinyDocuments = new WeakMap();

/** @param {AttachedTab} tab */
async function readStamp(tab) {
  // Asking for the layout brings it up to date, so that no work is left uncounted.
  /** @type {[any, {metrics: {name: string, value: number}[]}]} */
  const [{ cssLayoutViewport }, { metrics }] = await Promise.all([
    tab.send("Page.getLayoutMetrics"),
    tab.send("Performance.getMetrics"),
  ]);
  // The durations tell a count from the same count after Chrome has started over.
  const valuesOf = (/** @type {RegExp} */ names) =>
    metrics.flatMap(({ name, value }) => (names.test(name) ? value : [])).join();
  return {
    style: valuesOf(/^RecalcStyle(Count|Duration)$/),
    layout: `${valuesOf(/^(RecalcStyle|Layout)(Count|Duration)$/)} ${Object.values(cssLayoutViewport)}`,
  };
}

/**
 * Chrome counts a page's style and layout work. While the counts stand still, nothing in it has been
 * redrawn. These are the top frame's, if they are worth having and Chrome can say.
 * @param {AttachedTab} tab @param {string} document
 */
async function stampOf(tab, document) {
  if (tinyDocuments.get(tab) === document) return undefined;
  if (!tab.hasDebugger || tab.watch?.loads.has(0) || hasHeldWrite(tab.id)) return undefined;
  const stamp = await tab.bounded(readStamp(tab), METRICS_MS).catch(ignore);
  return stamp?.style ? stamp : undefined;
}

/** @param {AttachedTab} tab @param {Frame[]} frames */
async function learnHosts(tab, frames) {
  const strangers = frames.filter((frame) => frame.frameId && !tab.hosts.has(frame.documentId));
  for (const [parent, children] of Map.groupBy(strangers, (frame) => frame.parentDocumentId ?? "")) {
    await Promise.all(children.map((child) => ask(tab, child.documentId, "expectToken").catch(ignore)));
    const hosts = await ask(tab, parent, "introduce").catch(ignore);
    const learnt = children.map(async (child) => {
      const token = await ask(tab, child.documentId, "token").catch(ignore);
      tab.hosts.set(child.documentId, hosts?.[String(token)] ?? 0);
    });
    await Promise.all(learnt);
  }
  const current = new Set(frames.map((frame) => frame.documentId));
  for (const document of tab.hosts.keys()) if (!current.has(document)) tab.hosts.delete(document);
}

/** What changed in each frame. @param {AttachedTab} tab @param {Protocol.Sync} request */
export async function sync(tab, { known, fresh, sweep, trace, searches }) {
  await tab.attach();
  if (!trace && !tab.watch && (fresh || (sweep && tab.dirty))) await learnListeners(tab);
  const settledAt = navigationsSettledAt(tab);
  const frames = await framesOf(tab);
  const [top] = frames;
  const stamp = await stampOf(tab, top.documentId);
  // A quick question first, so that a stuck page is not given the time that a huge one needs.
  const mustWalk = fresh || !(top.documentId in known);
  if (mustWalk && !stamp) await ask(tab, top.documentId, "focused");
  /** @type {Record<string, SafeSearch>} */
  const safe = {};
  for (const { documentId } of frames)
    if (searches[documentId]) safe[documentId] = await safeSearch(tab, documentId, searches[documentId]);
  const request = (/** @type {Frame} */ frame) => ({
    document: frame.documentId,
    since: known[frame.documentId],
    again: takeDoubtful(frame.documentId),
    fresh,
    sweep,
    trace,
    settledAt,
    // Another frame may hold a secret that this one repeats.
    inParts: frames.length === 1,
    search: safe[frame.documentId],
    signal: tracerSignal(),
    stamp: frame === top ? stamp : undefined,
  });
  const answers = await askFrames(tab, frames, "sync", request, mustWalk ? WALK_MS : undefined);
  tinyDocuments.set(tab, answers[0].result.size <= TINY_PAGE ? top.documentId : "");
  for (const { frame, result } of answers) keepFields(tab.id, frame.documentId, result.secrets);
  await reportTools(tab, answers);
  await learnHosts(
    tab,
    answers.map(({ frame }) => frame),
  );
  const matched = await Promise.all(
    answers.map(
      ({ frame: { documentId }, result: { begun } }) =>
        begun && finishSearch(tab, documentId, searches[documentId], begun).catch(ignore),
    ),
  );
  return answers.map(({ frame, result }, place) => ({
    ...result.delta,
    matched: matched[place] ?? null,
    frameId: frame.frameId,
    document: frame.documentId,
    parent: frame.parentDocumentId,
    host: tab.hosts.get(frame.documentId),
  }));
}
