/** Read-only mode: blocks writes from attached tabs, and from the popups that they open, before they start. */
import { ignore } from "../fault.js";
import { attachedTabs, restored } from "../tabs/attached.js";
import { interception } from "./writes.js";

const RULE_IDS = [1, 2];
// A rule leaves out main_frame unless it names it.
const RESOURCE_TYPES = [
  "main_frame",
  "sub_frame",
  "xmlhttprequest",
  "ping",
  "csp_report",
  "webtransport",
  "other",
];

/** Popups of attached tabs, and theirs, whether or not they are attached. @type {Set<number>} */
const offspring = new Set();
/** New tabs that have not yet shown whose they are. @type {Set<number>} */
const unproven = new Set();
let updating = Promise.resolve();

async function rulesNow() {
  const tabs = await chrome.tabs.query({});
  const isCovered = (/** @type {number} */ id) =>
    (attachedTabs.has(id) || offspring.has(id)) && !interception.exempt.includes(id);
  const ids = tabs.map((tab) => tab.id ?? -1);
  const tabIds = ids.filter(isCovered);
  const hosts = tabs
    .filter((tab) => tabIds.includes(tab.id ?? -1) && tab.url?.startsWith("http"))
    .map((tab) => new URL(tab.url ?? "").hostname);
  // A popup's first request is over before it can be named, so it goes by the site that made it.
  const excludedTabIds = ids.filter((id) => !isCovered(id) && !unproven.has(id));
  const conditions = [
    tabIds.length && { tabIds },
    hosts.length && { initiatorDomains: hosts, excludedTabIds },
  ];
  const writing = { resourceTypes: RESOURCE_TYPES, excludedRequestMethods: ["get", "head", "options"] };
  return conditions.flatMap((condition, index) =>
    condition
      ? [{ id: RULE_IDS[index], action: { type: "block" }, condition: { ...condition, ...writing } }]
      : [],
  );
}

/** Resolves once the rules match the tabs as they are now. */
export function updateBlocking() {
  updating = updating.catch(ignore).then(async () => {
    await Promise.all([restored, interception.ready]);
    const addRules = /** @type {chrome.declarativeNetRequest.Rule[]} */ (
      interception.block ? await rulesNow() : []
    );
    await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: RULE_IDS, addRules });
  });
  return updating;
}

export const keepBlocking = () => (interception.block ? updateBlocking() : undefined);

export function followBlocking() {
  chrome.tabs.onCreated.addListener(({ id = -1 }) => unproven.add(id));
  chrome.tabs.onRemoved.addListener((id) => {
    unproven.delete(id);
    offspring.delete(id);
  });
  chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) => {
    if (attachedTabs.has(sourceTabId) || offspring.has(sourceTabId)) offspring.add(tabId);
    keepBlocking();
  });
  chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
    if (frameId) return;
    unproven.delete(tabId);
    keepBlocking();
  });
}
