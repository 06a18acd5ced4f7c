/** Everything that leaves over the link passes through here, and is masked against the vault. */
import { ignore } from "./fault.js";
import { gather, gatherCookies } from "./gathering.js";
import { held } from "./held.js";
import { scrub, scrubBody, scrubElements } from "./scrubbing.js";
import { forgetTab, noteMasked, shareSecrets, vaultReady } from "./vault.js";

/** @typedef {import("./held.js").HeldTab} HeldTab @typedef {(details: object) => void} Send */

/** These can repeat a secret that no sync has come across yet. */
const HASTY_EVENT = /^(log|write|blocked)$/;
/** Their answers hold no text of the page's. */
const TEXTLESS_OP = /^(picture|loadedBy|expectSecret|tryValue)$/;
/** @type {Record<string, import("./vault.js").Source>} */
const SOURCES = { runScript: "script", callTool: "script", clipboard: "script", redact: "log" };
/** A closed tab's last log entries may still be on their way. */
const LINGER_MS = 10_000;

/** By tab, the last event that waits for the vault. What follows it keeps its place. @type {Map<number, Promise<unknown>>} */
const queues = new Map();
/** For each held tab: how Chrome last described it, and the title that has been cleared to leave. @type {WeakMap<HeldTab, {latest: any, title: string}>} */
const titles = new WeakMap();

/** @param {number} tabId @param {Promise<unknown> | undefined} learning @param {() => void} send */
function enqueue(tabId, learning, send) {
  if (!learning && !queues.has(tabId)) return send();
  const turn = Promise.allSettled([queues.get(tabId), learning])
    .then(send)
    .finally(() => queues.get(tabId) === turn && queues.delete(tabId));
  queues.set(tabId, turn);
}

/** A new title follows once the page's secrets are known. The rest cannot wait. @param {any} described @param {Send} send */
function screenTab(described, send) {
  const tab = held.get(described.id);
  if (!tab) return scrub(undefined, described);
  const state = titles.get(tab) ?? { latest: null, title: "" };
  const isNew = described.title !== state.latest?.title;
  titles.set(tab, Object.assign(state, { latest: described }));
  const cleared = () => scrub(tab.id, { ...state.latest, title: state.title }, "tab");
  if (isNew) {
    enqueue(tab.id, gather(tab), () => {
      state.title = described.title;
      if (held.get(tab.id) === tab) send({ changed: [cleared()] });
    });
  }
  return cleared();
}

/** @param {string} event @param {any} details @param {Send} send */
function screenEvent(event, details, send) {
  const { tabId } = details;
  if (event === "tabs") {
    for (const closed of details.removed ?? []) setTimeout(forgetTab, LINGER_MS, closed);
    const changed = details.changed?.map((/** @type {any} */ tab) => screenTab(tab, send));
    return send({ ...details, changed });
  }
  if (event === "popup") shareSecrets(details.openerId, tabId);
  const tab = held.get(tabId);
  const learning = tab && HASTY_EVENT.test(event) ? gather(tab) : undefined;
  enqueue(tabId, learning, () => {
    if (event !== "write") return send(scrub(tabId, details, event === "log" ? "log" : "page"));
    const { url } = scrub(tabId, { url: details.url });
    send({ ...details, url, body: scrubBody(tabId, details.body) });
  });
}

/** @param {HeldTab} tab @param {any[]} deltas */
async function screenSync(tab, deltas) {
  const addresses = deltas.map(({ url }) => url);
  if (deltas.some(({ elements }) => elements !== "[]")) await gatherCookies(tab, addresses);
  return deltas.map(({ elements, ...delta }) => {
    const scrubbed = scrubElements(tab.id, elements);
    noteMasked(delta.document, scrubbed.masked);
    return { ...scrub(tab.id, delta), elements: scrubbed.elements };
  });
}

/** @param {string} op @param {any} args @param {{result?: any, fault?: object}} answer */
async function screenAnswer(op, args, answer) {
  const tabId = args?.tabId;
  const tab = held.get(tabId);
  const { result } = answer;
  const synced = op === "sync" && tab && result && (await screenSync(tab, result));
  const concerned = [tabId, ...(Array.isArray(result?.popups) ? result.popups : [])];
  await Promise.all(concerned.map((id) => queues.get(id)?.catch(ignore)));
  if (synced) return { result: synced };
  const isEcho = op === "clipboard" && args.text !== null;
  if (result && (isEcho || TEXTLESS_OP.test(op === "ask" ? args.op : op))) return answer;
  return scrub(tabId, answer, SOURCES[op]);
}

/** @param {any} greeting */
async function screenGreeting(greeting) {
  await vaultReady;
  return {
    ...greeting,
    tabs: greeting.tabs.map((/** @type {{id: number}} */ tab) => scrub(tab.id, tab)),
    dialogs: greeting.dialogs.map((/** @type {{tabId: number}} */ dialog) => scrub(dialog.tabId, dialog)),
  };
}

/** For text that the bridge already has, and that may hold a secret learnt since. @param {HeldTab} tab @param {{texts: string[]}} request */
export const redact = (tab, { texts }) => gather(tab).then(() => texts);

export const screen = { event: screenEvent, answer: screenAnswer, greeting: screenGreeting };
