/** Talks to the scripts in a held tab's frames, and puts them there first if need be. */
import { Fault, ignore, messageOf } from "./fault.js";
import { exchange, hangUp } from "./ports.js";
import { keepFields, takeDoubtful } from "./secrets/vault.js";
import { noteSize, stampOf } from "./stillness.js";
import { injectToolServer, reportTools } from "./tool-lists.js";

/** @typedef {import("./held.js").HeldTab} HeldTab */

/** In the order in which they load. */
const PAGE_SCRIPTS =
  "fault tree roles secrets sheets generated names editors record rhythm causes changes inventory aim stakes guard fields synthetic frames queries viewport tools endpoint repeats sight witness xpath probes"
    .split(" ")
    .map((name) => `page/${name}.js`);
const WALK_MS = 30_000;
/** A stuck advertisement must not hold up the page around it. */
const SUBFRAME_MS = 2000;
const LOOKOUT_MS = 150;

/** Two questions to a new page must not both put the scripts there. @type {Map<string, Promise<unknown>>} */
const injections = new Map();

/** @param {HeldTab} tab @param {string} document */
function inject(tab, document) {
  if (!injections.has(document)) {
    const target = { tabId: tab.id, documentIds: [document] };
    injectToolServer(tab, document);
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

/** @param {HeldTab} tab @param {string} document @param {object} message */
async function deliver(tab, document, message) {
  const send = () => exchange(tab.id, document, message);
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
 * @param {HeldTab} tab @param {string} document @param {string} op @param {object} args @param {number} [ms]
 * @returns {Promise<any>}
 */
export async function ask(tab, document, op, args = {}, ms) {
  if (tab.obstacle) throw tab.obstacle;
  let answer;
  const { promise: left, reject } = Promise.withResolvers();
  const lookout = setInterval(() => hangUpIfLeft(document).catch(reject), LOOKOUT_MS);
  try {
    answer = await tab.bounded(Promise.race([deliver(tab, document, { op, args }), left]), ms);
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

/** The frames that the tab shows now, the top one first. @param {HeldTab} tab */
export async function framesOf(tab) {
  const listing = tab.frames ?? chrome.webNavigation.getAllFrames({ tabId: tab.id });
  tab.frames = listing;
  const all = await listing.catch((error) => {
    tab.forgetFrames();
    throw error;
  });
  const frames = all?.filter((frame) => frame.documentLifecycle === "active" && frame.documentId) ?? [];
  // Chrome announces a new frame, but not that one has gone.
  if (frames.length !== 1 || !tab.attached) tab.forgetFrames();
  if (!frames.length)
    throw tab.obstacle ?? new Fault("unavailable", "The tab has no page. Browse to an address.");
  return frames
    .filter((frame) => !frame.frameId || /^(https?|about|blob|data|file):/.test(frame.url))
    .sort((one, other) => one.frameId - other.frameId);
}

/**
 * Asks every frame. One below the top that fails or is slow is left out.
 * @param {HeldTab} tab @param {string} op @param {(frame: Frame) => object} argsFor @param {number} [ms]
 */
export const askAll = async (tab, op, argsFor, ms) => askFrames(tab, await framesOf(tab), op, argsFor, ms);

/** @param {HeldTab} tab @param {Frame[]} frames @param {string} op @param {(frame: Frame) => object} argsFor @param {number} [ms] */
async function askFrames(tab, frames, op, argsFor, ms) {
  const asked = frames.map(async (frame) => {
    const answer = ask(tab, frame.documentId, op, argsFor(frame), frame.frameId ? SUBFRAME_MS : ms);
    return { frame, result: await (frame.frameId ? answer.catch(ignore) : answer) };
  });
  const answers = await Promise.all(asked);
  if (tab.obstacle) throw tab.obstacle;
  return answers.filter(({ result }) => result !== undefined);
}

/** @typedef {chrome.webNavigation.GetAllFrameResultDetails} Frame */

/** @param {HeldTab} tab @param {Frame[]} frames */
async function learnHosts(tab, frames) {
  const strangers = frames.filter((frame) => frame.frameId && !tab.hosts.has(frame.documentId));
  for (const [parent, children] of Map.groupBy(strangers, (frame) => frame.parentDocumentId ?? "")) {
    await Promise.all(children.map((child) => ask(tab, child.documentId, "expectToken").catch(ignore)));
    const hosts = await ask(tab, parent, "introduce").catch(ignore);
    const learnt = children.map(async (child) => {
      const token = await ask(tab, child.documentId, "token").catch(ignore);
      tab.hosts.set(child.documentId, hosts?.[token] ?? 0);
    });
    await Promise.all(learnt);
  }
  const current = new Set(frames.map((frame) => frame.documentId));
  for (const document of tab.hosts.keys()) if (!current.has(document)) tab.hosts.delete(document);
}

/**
 * What changed in each frame.
 * @param {HeldTab} tab
 * @param {{known: Record<string, number>, fresh: boolean, sweep: boolean, trace: boolean}} request
 *   `known` is the version that the bridge has of each document. `trace` asks for the changes' causes.
 */
export async function sync(tab, { known, fresh, sweep, trace }) {
  const answeredAt = trace ? (tab.watch?.answeredAt ?? []) : null;
  const frames = await framesOf(tab);
  const [top] = frames;
  const stamp = await stampOf(tab, top.documentId);
  // A quick question first, so that a stuck page is not given the time that a huge one needs.
  const mustWalk = fresh || !(top.documentId in known);
  if (mustWalk && !stamp) await ask(tab, top.documentId, "focused");
  const request = (/** @type {Frame} */ frame) => ({
    document: frame.documentId,
    since: known[frame.documentId],
    again: takeDoubtful(frame.documentId),
    fresh,
    sweep,
    answeredAt,
    stamp: frame === top ? stamp : undefined,
  });
  const answers = await askFrames(tab, frames, "sync", request, mustWalk ? WALK_MS : undefined);
  noteSize(tab, top.documentId, answers[0].result.size);
  for (const { frame, result } of answers) keepFields(tab.id, frame.documentId, result.secrets.splice(0));
  await reportTools(tab, answers, (document) => ask(tab, document, "lookAtTools", { document }));
  await learnHosts(
    tab,
    answers.map(({ frame }) => frame),
  );
  return answers.map(({ frame, result }) => ({
    ...result,
    frameId: frame.frameId,
    document: frame.documentId,
    parent: frame.parentDocumentId,
    host: tab.hosts.get(frame.documentId),
  }));
}
