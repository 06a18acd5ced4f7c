/** Learns a tab's secrets, and masks them in everything that leaves over the link. */
import { Fault, ignore } from "../fault.js";
import { ask, askAll, framesOf } from "../pages/content-scripts.js";
import { attachedTabs } from "../tabs/attached.js";
import { maskBody, maskElements, maskJson, maskMessage } from "./masking.js";
import { numberTarget, numberWrite } from "./serials.js";
import * as vault from "./vault.js";

/** A stuck page must not hold up its own log for long. */
const GATHER_MS = 2000;

/** @param {AttachedTab} tab @param {string[]} addresses Its frames', the top one first. */
async function gatherCookies(tab, addresses) {
  const urls = addresses.filter((url) => url.startsWith("http"));
  for (const url of urls) vault.keepTokens(tab.id, url);
  if (!tab.hasDebugger || !urls.length) return;
  const jar = await tab.bounded(tab.send("Network.getCookies", { urls }), GATHER_MS).catch(ignore);
  vault.keepCookies(tab.id, jar?.cookies ?? [], urls[0].split(/[?#]/)[0]);
}

/** By tab, the gathering that runs, and the one that all who have asked since will share. @type {WeakMap<AttachedTab, {running: Promise<void>, next?: Promise<void>}>} */
const gatherings = new WeakMap();

/** Brings the vault up to date, as far as the page answers. @param {AttachedTab} tab @returns {Promise<void>} */
export function gather(tab) {
  const current = gatherings.get(tab);
  if (current) {
    current.next ??= current.running.then(() => gatherings.get(tab)?.running ?? gather(tab));
    return current.next;
  }
  const running = gatherNow(tab).finally(() => gatherings.delete(tab));
  gatherings.set(tab, { running });
  return running;
}

/** @param {AttachedTab} tab */
async function gatherNow(tab) {
  const frames = ((await framesOf(tab).catch(ignore)) ?? []).filter(({ url }) => url !== "about:blank");
  const fields = frames.map(async ({ documentId }) =>
    vault.keepFields(tab.id, documentId, await ask(tab, documentId, "secrets", undefined, GATHER_MS)),
  );
  const addresses = frames.map(({ url }) => url);
  await Promise.allSettled([...fields, gatherCookies(tab, addresses)]);
}

/**
 * Marks a field as secret before anything is typed into it, and answers with its document's true origin.
 * @param {AttachedTab} tab @param {Protocol.ExpectSecret} request
 */
export async function expectSecret(tab, { target, typed, stored }) {
  const { slot, origin } = await ask(tab, target.document, "markSecret", target);
  if (typed) vault.keepFields(tab.id, target.document, [{ slot, value: typed }]);
  for (const value of stored) vault.keep({ value, kind: "typed", tab: tab.id });
  return origin;
}

/** By document, the secrets that it shows. A page is never told one that it does not have. @param {AttachedTab} tab */
export async function repeatsIn(tab) {
  await gather(tab);
  const answers = await askAll(tab, "drawnText");
  return new Map(
    answers.map(({ frame, result }) => [
      frame.documentId,
      [...new Set(vault.maskerFor(tab.id, result).findAll(result))],
    ]),
  );
}

/**
 * The address that a masked one stands for: the document's own, or that of one of its links.
 * @param {{tabId: number, document: string}} source @param {string} masked
 */
export async function unmaskAddress({ tabId, document }, masked) {
  const tab = attachedTabs.get(tabId);
  const addresses = tab ? await ask(tab, document, "addresses") : [];
  const [masker, wanted] = [vault.maskerFor(tabId, addresses), URL.parse(masked)?.href];
  const found = addresses.filter((url) => {
    const shown = masker.address(url);
    return shown !== url && URL.parse(shown)?.href === wanted;
  });
  if (found.length === 1) return found[0];
  throw found.length
    ? new Fault("ambiguous", "Several addresses read the same once masked. Click the link that you mean.")
    : new Fault("stale", "The page no longer has that masked address. Look at it again.");
}

/** These can repeat a secret that no sync has come across yet. @type {(keyof Protocol.Events)[]} */
const HASTY_EVENTS = ["log", "write", "blocked", "unheld", "passed"];
/** Their answers hold no text of the page's. @type {(keyof Protocol.Commands | keyof Protocol.PageOperations)[]} */
const TEXTLESS_OPS = ["takePicture", "expectSecret", "tryValue", "fetchPdf"];
/** @type {Partial<Record<keyof Protocol.Commands, vault.Source>>} */
const SOURCES = {
  runScript: "script",
  callTool: "script",
  readToolAnswer: "script",
  useClipboard: "script",
  redact: "log",
};
/** A closed tab's last log entries may still be on their way. */
const LINGER_MS = 10_000;

/** By tab, the last event that waits for the vault. What follows it keeps its place. @type {Map<number, Promise<unknown>>} */
const queues = new Map();
/** For each attached tab: how Chrome last described it, and the title that has been cleared to leave. @type {WeakMap<AttachedTab, {latest: Protocol.TabInfo, title: string}>} */
const titles = new WeakMap();

/** @template T @param {number | undefined} tab @param {T} message @param {vault.Source} [source] @returns {T} */
function scrub(tab, message, source) {
  const masker = vault.maskerFor(tab, message, source);
  return masker.idle ? message : maskMessage(masker, message, "");
}

/** @param {number} tabId @param {Promise<unknown> | undefined} learning @param {() => void} send */
function enqueue(tabId, learning, send) {
  if (!learning && !queues.has(tabId)) return send();
  const last = Promise.allSettled([queues.get(tabId), learning])
    .then(send)
    .finally(() => queues.get(tabId) === last && queues.delete(tabId));
  queues.set(tabId, last);
}

/** Resolves once the tab's events so far have left. @param {number} tabId */
export const whenSent = (tabId) => queues.get(tabId)?.catch(ignore);

/** A new title follows once the page's secrets are known. The rest cannot wait. @param {Protocol.TabInfo} described @param {SendEvent} send */
function screenTab(described, send) {
  const tab = attachedTabs.get(described.id);
  if (!tab) return scrub(undefined, described);
  const isNew = !titles.has(tab) || described.title !== titles.get(tab)?.latest.title;
  const state = titles.get(tab) ?? { latest: described, title: "" };
  titles.set(tab, Object.assign(state, { latest: described }));
  const cleared = () => scrub(tab.id, { ...state.latest, title: state.title }, "tab");
  if (isNew) {
    enqueue(tab.id, gather(tab), () => {
      state.title = described.title ?? "";
      if (attachedTabs.get(tab.id) === tab) send({ changed: [cleared()] });
    });
  }
  return cleared();
}

/** @param {number} tabId @param {{document: string, elements: string}} records */
function screenElements(tabId, { document, elements }) {
  const scrubbed = maskElements(vault.secretsFor(tabId, "page"), elements);
  vault.noteMasked(document, scrubbed.masked);
  return scrubbed.elements;
}

/** @param {Notice} notice @param {SendEvent} send */
function screenEvent({ event, details }, send) {
  if (event === "ping") return send(details);
  if (event === "tabs") {
    for (const closed of details.removed ?? []) setTimeout(vault.forgetTab, LINGER_MS, closed);
    const changed = details.changed?.map((tab) => screenTab(tab, send));
    return send({ ...details, changed });
  }
  const { tabId } = details;
  if (event === "popup") vault.shareSecrets(details.openerId, tabId);
  const tab = attachedTabs.get(tabId);
  if (event === "walked") {
    const cookies =
      tab &&
      framesOf(tab).then((frames) =>
        gatherCookies(
          tab,
          frames.map(({ url }) => url),
        ),
      );
    return enqueue(tabId, cookies, () => send({ ...details, elements: screenElements(tabId, details) }));
  }
  const learning = tab && HASTY_EVENTS.includes(event) ? gather(tab) : undefined;
  enqueue(tabId, learning, () => {
    if (event !== "write" && event !== "unheld" && event !== "passed")
      return send(scrub(tabId, details, event === "log" ? "log" : "page"));
    const { url } = scrub(tabId, { url: details.url });
    const mask = (/** @type {string} */ body) => maskBody(vault.secretsFor(tabId, "page"), body);
    const messages = details.messages?.map((message) => ({ ...message, data: mask(message.data) }));
    const shown = { ...details, url, body: mask(details.body ?? ""), messages };
    if (event !== "write") return send(shown);
    send({ ...shown, masked: scrub(tabId, numberWrite(details, shown)) });
  });
}

/** @param {AttachedTab} tab @param {Protocol.FrameDelta[]} deltas */
async function screenSync(tab, deltas) {
  const addresses = deltas.map(({ url }) => url);
  if (deltas.some(({ elements, messages }) => elements !== "[]" || messages?.length))
    await gatherCookies(tab, addresses);
  return deltas.map((delta) => ({
    ...scrub(tab.id, { ...delta, elements: "" }),
    elements: screenElements(tab.id, delta),
  }));
}

/** @param {Served} served With no result if it failed. @param {{result?: unknown, fault?: object}} answer */
async function screenAnswer({ op, args, result }, answer) {
  // A malformed request has no arguments.
  const { tabId } = /** @type {Partial<Protocol.Sync>} */ (args ?? {});
  const tab = attachedTabs.get(tabId ?? -1);
  const synced = op === "sync" && tab && result && (await screenSync(tab, result));
  const { popups } = /** @type {Protocol.Settled} */ (result ?? {});
  await Promise.all([tabId, ...(Array.isArray(popups) ? popups : [])].map((id) => whenSent(id ?? -1)));
  if (synced) return { result: synced };
  const isEcho = op === "useClipboard" && args.text !== null;
  if (result && (isEcho || TEXTLESS_OPS.includes(op === "ask" ? args.op : op))) return answer;
  if ((op === "callTool" || op === "readToolAnswer") && result?.result?.text) {
    // As text, a number that is masked would leave no JSON.
    try {
      result.result.text = maskJson(vault.secretsFor(tabId, "script"), result.result.text);
    } catch {}
  }
  if (op === "ask" && result && (args.op === "inspectTarget" || args.op === "toolForm")) {
    // A page tool fills its form's fields itself.
    const secrets = args.op === "inspectTarget" ? vault.heldInFields(args.document) : [];
    const serials = numberTarget(result, secrets, vault.maskerFor(tabId, result));
    return scrub(tabId, { result: { ...result, masked: serials } });
  }
  /** @param {{url: string, body?: string}} exchange */
  const masked = (exchange) => ({
    ...exchange,
    ...scrub(tabId, { url: exchange.url }),
    body: maskBody(vault.secretsFor(tabId, "page"), exchange.body ?? ""),
  });
  if (op === "loadedBy" && result) return { result: masked(result) };
  if (op === "fetchedData" && result) return { result: result.map(masked) };
  return scrub(tabId, answer, SOURCES[op]);
}

/** @param {Protocol.Greeting} greeting @returns {Promise<Protocol.Greeting>} */
async function screenGreeting(greeting) {
  await vault.ready;
  return {
    ...greeting,
    tabs: greeting.tabs.map((tab) => scrub(tab.id, tab)),
    dialogs: greeting.dialogs.map((dialog) => scrub(dialog.tabId, dialog)),
  };
}

/** For text that the bridge already has, and that may hold a secret learnt since. @param {AttachedTab} tab @param {Protocol.Redact} request */
export const redact = (tab, { texts }) => gather(tab).then(() => texts);

export const screen = { event: screenEvent, answer: screenAnswer, greeting: screenGreeting };
