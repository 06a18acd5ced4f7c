/**
 * Blocks writes before they start: all of them in read-only mode, and otherwise those that an agent
 * may have caused and no debugger can hold. Chrome applies these rules ahead of a hold, so each is
 * on only while its gap is open.
 */
import { ignore } from "../fault.js";
import { attachedTabs, restored } from "../tabs/attached.js";
import { driven, drivenRestored, goesBy } from "./driven.js";
import { awaitsChange, PLAIN_WORDS } from "./gets.js";
import { hasUnsent, unattendedRetries, unsentRestored } from "./retries.js";
import { needsStamps, sealOnly, sealRules, unstampRule } from "./seal.js";
import { interception, isHolding } from "./writes.js";

/** Chrome refuses this port before it looks the name up, so nothing sent here leaves the browser. */
export const CHECKPOINT = "https://tabwarden.invalid:1/";
/** For how long after an input a page may still open a tab. */
export const ACTIVATION_MS = 5000;
const RULE_IDS = Array.from({ length: 100 }, (_, index) => index + 1);
const NO_TAB = -1;
const READING = ["get", "head", "options"];
/** A rule leaves out main_frame unless it names it. */
const ANY_WRITE = {
  resourceTypes: ["main_frame", "sub_frame", "xmlhttprequest", "ping", "csp_report", "webtransport", "other"],
  excludedRequestMethods: READING,
};

/** Popups of attached tabs, and theirs, whether or not they are attached. @type {Set<number>} */
export const offspring = new Set();
/** New tabs that have not yet shown whose they are. @type {Set<number>} */
export const unproven = new Set();
/** By tab, the hosts of its frames while rules apply to it. @type {Map<number, string[]>} */
const hostsByTab = new Map();
/** Each runs once the rules are in force. @type {(() => unknown)[]} */
export const afterBlocking = [];
let updating = Promise.resolve();
/** The rules that Chrome has. A new worker does not know. */
let applied = "unknown";
/** @type {ReturnType<typeof setTimeout> | undefined} */
let lapse;

/** @param {number} id */
export const isReadOnly = (id) =>
  interception.block && (attachedTabs.has(id) || offspring.has(id)) && !interception.exempt.includes(id);

/** The operator has let its latest action send what cannot be held. @param {number} id */
export const isExcused = (id) => goesBy(interception.excused, id);

/** Whether an agent's writes in it must be held, or else blocked. @param {number} id */
export const isGuarded = (id) =>
  driven.has(id) && (!!driven.get(id)?.isAbandoned || (isHolding(id) && !isExcused(id)));

/** Why nothing in the tab can be held just now, if that is so. @param {number} id @returns {Protocol.WriteUnheld["gap"] | null} */
export function gapIn(id) {
  const drive = driven.get(id);
  if (drive?.isClosing) return "closing";
  if (drive?.isAdopting) return "popup";
  return attachedTabs.get(id)?.isIntercepting && !drive?.isAbandoned ? null : "debugger";
}

/** @param {number} id */
export const isActive = (id) =>
  !!attachedTabs.get(id)?.watch || Date.now() < (driven.get(id)?.actedAt ?? 0) + ACTIVATION_MS;

/** No rule can judge a GET, so one that may be a change is blocked only while an agent is at work. @param {number} id */
export const blocksGets = (id) => isGuarded(id) && gapIn(id) === "debugger" && isActive(id);

/** @param {string | undefined} url */
export const hostOf = (url) => URL.parse(URL.parse(url ?? "")?.origin ?? "")?.hostname ?? "";

/** The tab that most likely had a worker of this site send something. @param {string | undefined} initiator */
export function tabBehind(initiator) {
  const host = hostOf(initiator);
  const rank = (/** @type {number} */ id) => driven.get(id)?.actedAt ?? 0;
  const ids = [...hostsByTab].flatMap(([id, hosts]) => (hosts.includes(host) ? id : []));
  return ids.sort((one, other) => rank(other) - rank(one))[0];
}

/** Whether rules applied to the tab at their last update. @param {number} id */
export const wasCovered = (id) => hostsByTab.has(id) && !isExcused(id);

/** @param {number[]} ids */
async function noteHosts(ids) {
  const listing = ids.map(async (tabId) => {
    const frames = await chrome.webNavigation.getAllFrames({ tabId }).catch(ignore);
    // A tab that has closed can still send.
    const hosts = frames?.map(({ url }) => hostOf(url)).filter(Boolean) ?? hostsByTab.get(tabId) ?? [];
    return /** @type {const} */ ([tabId, hosts]);
  });
  const listed = await Promise.all(listing);
  hostsByTab.clear();
  for (const [id, hosts] of listed) hostsByTab.set(id, hosts);
}

/** @param {number[]} ids */
const hostsOf = (ids) => [...new Set(ids.flatMap((id) => hostsByTab.get(id) ?? []))];

/** Chrome lists a shared worker as a worker with no title. The debugger cannot hold what one sends. */
async function sharedWorkerHosts() {
  const targets = await chrome.debugger.getTargets();
  const shared = targets.filter(
    ({ type, title }) => type === "worker" && !title.startsWith("Service Worker"),
  );
  return shared.map(({ url }) => hostOf(url));
}

/**
 * The sites whose shared and service workers may not write. A rule cannot tell for which tab they do,
 * so where the person has the site open too, it lasts only as long as an agent is at work.
 * @param {number[]} covered @param {number[]} excused @param {Set<string>} persons The hosts of their tabs.
 */
async function workerHosts(covered, excused, persons) {
  const shared = await sharedWorkerHosts();
  const spared = hostsOf(excused);
  /** @param {number} id @param {string} host */
  function isBlocked(id, host) {
    const isUnheld = gapIn(id) === "debugger" || shared.includes(host) || driven.get(id)?.startedSharedWorker;
    // What a tab sends just after it has closed belongs to no tab either.
    if (gapIn(id) === "closing") return !driven.get(id)?.isGone;
    if (isReadOnly(id)) return isUnheld || !persons.has(host);
    return isUnheld && !spared.includes(host) && (isActive(id) || !persons.has(host));
  }
  return [...new Set(covered.flatMap((id) => hostsOf([id]).filter((host) => isBlocked(id, host))))];
}

/** Those that the pages of these tabs send. What the person or `browse` opens has no initiator. @param {number[]} tabIds */
function changingGets(tabIds) {
  const initiatorDomains = hostsOf(tabIds);
  if (!initiatorDomains.length) return [];
  const anyGet = { requestMethods: ["get"], initiatorDomains, excludedRequestDomains: [hostOf(CHECKPOINT)] };
  const resourceTypes = ["main_frame", "sub_frame", "xmlhttprequest"];
  const promised = tabIds.filter((id) => awaitsChange(attachedTabs.get(id)));
  return [
    promised.length && { ...anyGet, tabIds: promised, resourceTypes },
    ...PLAIN_WORDS.map((urlFilter) => ({ ...anyGet, tabIds, resourceTypes, urlFilter })),
  ];
}

async function retryRules() {
  if (!hasUnsent()) return [];
  const tabs = await chrome.tabs.query({});
  const open = tabs.flatMap((tab) => [hostOf(tab.pendingUrl ?? tab.url), ...hostsOf([tab.id ?? NO_TAB])]);
  return unattendedRetries(new Set(open)).map((retry) => ({
    action: { type: "block" },
    condition: { ...ANY_WRITE, tabIds: [NO_TAB], ...retry },
  }));
}

async function tabRules() {
  const ids = [...new Set([...attachedTabs.keys(), ...offspring, ...driven.keys()])];
  const covered = ids.filter((id) => isReadOnly(id) || isGuarded(id));
  const excused = ids.filter((id) => isHolding(id) && isExcused(id));
  await noteHosts([...covered, ...excused]);
  // An excuse is for what cannot be held, and a popup can be.
  const watched = [...covered, ...excused.filter((id) => driven.has(id) && !gapIn(id))];
  if (!watched.length) return [];
  const tabs = await chrome.tabs.query({});
  const blocked = covered.filter((id) => isReadOnly(id) || gapIn(id));
  const active = watched.filter((id) => driven.has(id) && !isReadOnly(id) && isActive(id));
  const openers = watched.filter((id) => !driven.get(id)?.isAbandoned || active.includes(id));
  const isKnown = (/** @type {number} */ id) => !unproven.has(id) && !blocked.includes(id);
  // A popup's first request is over before its tab can be named, so these go by the tabs that it is not.
  const excludedTabIds = [NO_TAB, ...tabs.map(({ id = NO_TAB }) => id).filter(isKnown)];
  const loaded = blocked.filter((id) => !driven.get(id)?.isAdopting);
  const others = tabs.filter(({ id = NO_TAB }) => !watched.includes(id) && !unproven.has(id));
  const persons = new Set(others.map((tab) => hostOf(tab.pendingUrl ?? tab.url)));
  const workers = await workerHosts(covered, excused, persons);
  const opening = hostsOf(openers).filter((host) => !persons.has(host) || hostsOf(active).includes(host));
  const inPopups = { excludedTabIds: [...excludedTabIds, ...loaded], resourceTypes: ["main_frame"] };
  const conditions = [
    blocked.length && { ...ANY_WRITE, tabIds: blocked },
    workers.length && { ...ANY_WRITE, tabIds: [NO_TAB], initiatorDomains: workers },
    // A sandboxed frame's form has no site to go by.
    openers.length && { ...inPopups, excludedRequestMethods: READING },
    // A popup's page must not run before it has its hold. The person's own is delayed by that.
    opening.length && { ...inPopups, initiatorDomains: opening },
    ...changingGets(covered.filter(blocksGets)),
  ];
  /** @type {object[]} */
  const rules = conditions.flatMap((condition) =>
    condition ? { action: { type: "block" }, condition } : [],
  );
  for (const answer of ["blocked", "declined"]) {
    const tabIds = blocked.filter(
      (id) => (attachedTabs.get(id)?.declined ? "declined" : "blocked") === answer,
    );
    const action = { type: "redirect", redirect: { url: `data:,${answer}` } };
    if (tabIds.length) rules.push({ action, condition: { tabIds, urlFilter: `|${CHECKPOINT}` } });
  }
  clearTimeout(lapse);
  if (active.length) lapse = setTimeout(updateBlocking, ACTIVATION_MS / 5);
  return rules;
}

/** Resolves once the rules match the tabs as they are now. */
export function updateBlocking() {
  updating = updating.catch(ignore).then(async () => {
    await Promise.all([restored, drivenRestored, unsentRestored, interception.ready]);
    const blocks = [...(await tabRules()), ...(await retryRules())].map((rule) => ({ ...rule, priority: 2 }));
    const guarded = [...driven.keys()].filter(isGuarded);
    const rules = [...blocks, ...sealRules({ ...ANY_WRITE, tabIds: guarded })];
    const tabs = [...attachedTabs.values()];
    const stamped = guarded.length && (await needsStamps()) ? guarded : [];
    // A request keeps its stamp for as long as it waits or is redirected.
    if (stamped.length || tabs.some(({ stamping }) => stamping !== "never")) rules.push(unstampRule());
    const addRules = /** @type {chrome.declarativeNetRequest.Rule[]} */ (
      rules.map((rule, index) => ({ id: RULE_IDS[index], ...rule }))
    );
    const wanted = JSON.stringify(addRules);
    if (wanted !== applied)
      await sealOnly(guarded, () =>
        chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: RULE_IDS, addRules }),
      );
    applied = wanted;
    for (const tab of tabs) tab.setStamping(stamped.includes(tab.id));
    for (const listener of afterBlocking) listener();
  });
  return updating;
}
