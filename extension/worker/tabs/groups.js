/** Keeps the tabs that an agent opens in a tab group with its name. Chrome adds their popups by itself. */
import { ignore } from "../fault.js";

/** Two tabs that open at once must not each make a group. */
let grouping = Promise.resolve();

/** The person may have a group of the same name. @returns {Promise<number[]>} */
const ownGroups = async () =>
  /** @type {number[]} */ ((await chrome.storage.session.get("groups")).groups ?? []);

/** @param {number} tabId @param {string} title */
async function join(tabId, title) {
  const [{ windowId }, ids, all] = await Promise.all([
    chrome.tabs.get(tabId),
    ownGroups(),
    chrome.tabGroups.query({}),
  ]);
  const own = all.filter(({ id }) => ids.includes(id));
  const known = own.find((group) => group.title === title && group.windowId === windowId);
  if (known) return void (await chrome.tabs.group({ tabIds: tabId, groupId: known.id }));
  const groupId = await chrome.tabs.group({ tabIds: tabId, createProperties: { windowId } });
  await chrome.storage.session.set({ groups: [...own.map(({ id }) => id), groupId] });
  await chrome.tabGroups.update(groupId, { title, color: "orange" });
}

/** Nothing waits for this. It fails if the tab has closed, or while the person drags one. @param {number} tabId @param {string} title */
export function joinGroup(tabId, title) {
  grouping = grouping.then(() => join(tabId, title)).catch(ignore);
}

/** @param {number} tabId */
export async function leaveGroup(tabId) {
  await grouping;
  const tab = await chrome.tabs.get(tabId).catch(ignore);
  if (tab && (await ownGroups()).includes(tab.groupId)) await chrome.tabs.ungroup(tabId).catch(ignore);
}
