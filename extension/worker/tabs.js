/** Tells the bridge about every tab as the browser changes. This needs no access to the pages. */
import { ignore } from "./fault.js";
import { held, remember, restored } from "./held.js";
import { notify } from "./link.js";

/** @param {chrome.tabs.Tab} tab */
const describeTab = (tab) => ({
  id: tab.id,
  windowId: tab.windowId,
  index: tab.index,
  openerId: tab.openerTabId,
  title: tab.title ?? "",
  url: tab.url || tab.pendingUrl || "",
  active: tab.active,
  loading: tab.status === "loading",
  discarded: tab.discarded,
});

export const allTabs = async () => (await chrome.tabs.query({})).map(describeTab);

/** @param {number} tabId */
export async function announceTab(tabId) {
  const tab = await chrome.tabs.get(tabId).catch(ignore);
  if (tab) notify("tabs", { changed: [describeTab(tab)] });
}

/** One tab's move or activation changes its neighbours too. @param {number} windowId */
export async function announceWindow(windowId) {
  notify("tabs", { changed: (await chrome.tabs.query({ windowId })).map(describeTab) });
}

/** @param {number} tabId @param {string} why */
async function forget(tabId, why) {
  await restored;
  const tab = held.get(tabId);
  notify("tabs", { removed: [tabId] });
  if (!tab) return;
  tab.gone = why;
  tab.changed();
  held.delete(tabId);
  await remember();
}

export function followTabs() {
  const { tabs } = chrome;
  tabs.onCreated.addListener((tab) => announceWindow(tab.windowId));
  tabs.onUpdated.addListener((_id, _change, tab) => notify("tabs", { changed: [describeTab(tab)] }));
  tabs.onActivated.addListener(({ windowId }) => announceWindow(windowId));
  tabs.onMoved.addListener((_id, { windowId }) => announceWindow(windowId));
  tabs.onAttached.addListener((_id, { newWindowId }) => announceWindow(newWindowId));
  tabs.onRemoved.addListener((tabId) => forget(tabId, "The tab was closed."));
  tabs.onReplaced.addListener((added, removed) => {
    forget(removed, "Chrome discarded the tab to save memory.");
    announceTab(added);
  });
}
