/**
 * Chrome sends a write that it has paused if the debugger leaves before it is parked. So a rule seals each
 * write as it starts: if it then leaves, it has no credentials, and headers that HTTP obliges a server to refuse.
 * Only a released write is exempt, by a mark in its address.
 *
 * A reload of the extension takes the rules away with the debugger. Against that the seal is turned round: the page
 * itself stamps each request with such a header, and a rule takes it off. That slows every request, so it is done
 * only while Chrome's page of extensions, which has the Reload button, is open.
 */

/** A fragment directive is never sent, and Chrome hides it from the page. */
const MARK = ":~:tabwarden";
const MARKED_FRAGMENT = new RegExp(`#([^\\s"#]*)${MARK}`, "g");

/** Few servers take a line of more than 64 KB. */
const TOO_LONG = "-".repeat(66_000);
/** Pages may not set this header, so it is never theirs and needs no preflight. */
export const STAMP = { Expect: `not-approved${TOO_LONG}` };

const SEAL = {
  type: "modifyHeaders",
  requestHeaders: [
    { header: "Cookie", operation: "remove" },
    { header: "Authorization", operation: "remove" },
    { header: "Content-Length", operation: "set", value: "none" },
    // For a server that leaves the length to its handlers.
    { header: "Not-Approved", operation: "set", value: TOO_LONG },
  ],
};

/** Above those of `blocking.js`. */
const EXEMPTION_IDS = Array.from({ length: 100 }, (_, index) => 1001 + index);
let exemptions = 0;

/** By tab, when its writes stopped being sealed: `Infinity` while they are. @type {Map<number, number>} */
const liftedAt = new Map();
/** How long a write is taken to have been on its way, if Chrome has not said when it started. */
const UNSEEN_MS = 2000;

/** Changes the rules, and keeps track of whose writes they may have sealed. @param {number[]} tabIds @param {() => Promise<void>} update */
export async function sealOnly(tabIds, update) {
  for (const id of tabIds) liftedAt.set(id, Infinity);
  await update();
  for (const [id, at] of liftedAt) if (at === Infinity && !tabIds.includes(id)) liftedAt.set(id, Date.now());
}

/** A write keeps the seal that it started with, though the rule has gone since. @param {number} tabId */
export const mayBeSealed = (tabId, startedAt = Date.now() - UNSEEN_MS) =>
  startedAt <= (liftedAt.get(tabId) ?? -Infinity);

/** @param {string} address */
export const marked = (address) => address + (address.includes("#") ? "" : "#") + MARK;

/** Anywhere but in a fragment, those letters are the page's own. @param {string} text An address, or a text that holds any number. */
export const unmarked = (text) =>
  text.includes(MARK) ? text.replace(MARKED_FRAGMENT, (_, own) => own && `#${own}`) : text;

/** Any rule that blocks must outrank these. @param {{tabIds: number[], resourceTypes: string[]}} writes A rule's condition. */
export function sealRules(writes) {
  if (!writes.tabIds.length) return [];
  return [
    { action: SEAL, condition: writes },
    { action: { type: "allow" }, condition: { ...writes, urlFilter: `${MARK}|` } },
  ];
}

/** For every tab, since a service worker may pass a request on. Outranks the rules that allow. */
export const unstampRule = () => ({
  priority: 3,
  action: { type: "modifyHeaders", requestHeaders: [{ header: "Expect", operation: "remove" }] },
  condition: { resourceTypes: Object.values(chrome.declarativeNetRequest.ResourceType) },
});

/** Other browsers put their own name in place of `chrome`. @param {string | undefined} url */
export const isExtensionsPage = (url) => /^(?!https?:)\w+:\/\/extensions\b/.test(url ?? "");

/** A rule cannot take the stamp off for a site that the person has withheld from the extension. */
export async function needsStamps() {
  const tabs = await chrome.tabs.query({});
  const mayBeReloaded = tabs.some((tab) => isExtensionsPage(tab.pendingUrl ?? tab.url));
  return mayBeReloaded && chrome.permissions.contains({ origins: ["http://*/*", "https://*/*"] });
}

/** For a released write that its sender starts again, and so cannot be marked. Gives the rule's id. @param {number} tabId @param {string} url */
export async function unseal(tabId, url) {
  const id = EXEMPTION_IDS[exemptions++ % EXEMPTION_IDS.length];
  const condition = { tabIds: [tabId], urlFilter: `|${url}` };
  const addRules = [{ id, action: /** @type {const} */ ({ type: "allow" }), condition }];
  await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: [id], addRules });
  return id;
}

/** @param {number[]} removeRuleIds */
export const reseal = (removeRuleIds = EXEMPTION_IDS) =>
  chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds });
