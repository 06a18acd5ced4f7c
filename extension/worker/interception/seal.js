/**
 * Chrome sends a write that it has paused if the debugger leaves before it is parked. So a rule seals each
 * write as it starts: if it then leaves, it has no credentials, and headers that HTTP obliges a server to refuse.
 * Only a released write is exempt, by a mark in its address.
 */

/** A fragment directive is never sent, and Chrome hides it from the page. */
const MARK = ":~:tabwarden";
const MARKED_FRAGMENT = new RegExp(`#([^\\s"#]*)${MARK}`, "g");

const SEAL = {
  type: "modifyHeaders",
  requestHeaders: [
    { header: "Cookie", operation: "remove" },
    { header: "Authorization", operation: "remove" },
    { header: "Content-Length", operation: "set", value: "none" },
    // For a server that leaves the length to its handlers. Few take a line of more than 64 KB.
    { header: "Not-Approved", operation: "set", value: "-".repeat(66_000) },
  ],
};

/** Above those of `blocking.js`. */
const EXEMPTION_IDS = Array.from({ length: 100 }, (_, index) => 1001 + index);
let exemptions = 0;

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
