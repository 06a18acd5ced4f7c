/** Printing, other programs and permission prompts: tells the bridge what a page wants, and gives its answer. */
import { Fault, ignore } from "../fault.js";
import { addRealmScript, callRealm } from "../interception/realms.js";
import { isLinked, notify } from "../link/socket.js";
import { originOfContext } from "../pages/contexts.js";
import { holdInterruptions } from "./interruption-hook.js";

/** @typedef {import("../interception/realms.js").Realm} Realm */

const NAME = "interruptions";
/** For how long after the person's click a new page may still be answering it. */
const TOUCH_MS = 10_000;
const MAX_WAITING = 5;
const MAX_DETAIL = 2000;

/** @type {Map<string, {realm: Realm, number: number}>} */
const waiting = new Map();

/** Another program opens only at a gesture, and the approval is one. @param {Realm} realm @param {number} number @param {boolean} allowed */
const tell = (realm, number, allowed) => callRealm(realm, NAME, "answer", { number, allowed }, allowed);

/** @param {Realm} realm @param {{number: number} & Pick<Protocol.Interrupted, "kind" | "detail">} told */
function interrupted(realm, { number, kind, detail }) {
  const { tab, contextId, sessionId } = realm;
  if (tab.isTaught || (!tab.watch && Date.now() < tab.touchedAt + TOUCH_MS)) return tell(realm, number, true);
  const earlier = [...waiting.values()].filter((other) => other.realm.tab === tab);
  if (!isLinked() || earlier.length >= MAX_WAITING) return tell(realm, number, false);
  const id = crypto.randomUUID();
  waiting.set(id, { realm, number });
  if (tab.watch) tab.watch.wasInterrupted = true;
  const origin = originOfContext(tab, contextId, sessionId) ?? "";
  notify("interrupted", { tabId: tab.id, id, kind, detail: detail.slice(0, MAX_DETAIL), origin });
  return callRealm(realm, NAME, "heard", number);
}

/** @param {Realm} realm */
function forget(realm) {
  for (const [id, other] of waiting)
    if (other.realm === realm && waiting.delete(id)) notify("interruptionEnded", { tabId: realm.tab.id, id });
}

/** @param {Protocol.AnswerInterruption} answer */
export async function answerInterruption({ tabId, id, allow }) {
  const held = waiting.get(id);
  if (!held) throw new Fault("changed", "The page that asked has gone.");
  waiting.delete(id);
  if (allow) {
    const shown = await chrome.tabs.update(tabId, { active: true });
    if (shown) await chrome.windows.update(shown.windowId, { focused: true });
  }
  await held.realm.tab.bounded(tell(held.realm, held.number, allow));
}

/** Their cards went with the link. */
export function refuseInterruptions() {
  for (const { realm, number } of waiting.values()) tell(realm, number, false).catch(ignore);
  waiting.clear();
}

export const followInterruptions = () =>
  addRealmScript({ name: NAME, install: holdInterruptions, onReport: interrupted, onGone: forget });
