/** The browser's tabs and windows: tells the bridge as they change, and opens, closes and moves them. */
import { Fault, ignore, messageOf } from "../fault.js";
import { whileClosing } from "../interception/backstop.js";
import { updateBlocking } from "../interception/blocking.js";
import { dropWrites } from "../interception/writes.js";
import { notify } from "../link/socket.js";
import { attachedTab, attachedTabs, remember, restored } from "./attached.js";
import { joinGroup } from "./groups.js";

/** @param {chrome.tabs.Tab} tab @returns {Protocol.TabInfo} */
const describeTab = (tab) => ({
  id: tab.id ?? -1,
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
async function announceWindow(windowId) {
  notify("tabs", { changed: (await chrome.tabs.query({ windowId })).map(describeTab) });
}

/** @param {number} tabId @param {string} why */
async function forget(tabId, why) {
  await restored;
  const tab = attachedTabs.get(tabId);
  // A popup takes over what the bridge knows of its opener, which goes with this word.
  await tab?.popupsTold;
  notify("tabs", { removed: [tabId] });
  if (!tab) return;
  tab.gone = why;
  tab.changed();
  attachedTabs.delete(tabId);
  await remember();
}

export function followTabs() {
  const { tabs } = chrome;
  tabs.onCreated.addListener((tab) => announceWindow(tab.windowId));
  tabs.onUpdated.addListener((id, { discarded }, tab) => {
    const attached = attachedTabs.get(id);
    if (attached && discarded !== undefined) attached.isDiscarded = discarded;
    notify("tabs", { changed: [describeTab(tab)] });
  });
  tabs.onActivated.addListener(({ windowId }) => announceWindow(windowId));
  tabs.onMoved.addListener((_id, { windowId }) => announceWindow(windowId));
  tabs.onAttached.addListener((_id, { newWindowId }) => announceWindow(newWindowId));
  tabs.onRemoved.addListener((tabId) => forget(tabId, "The tab was closed."));
  tabs.onReplaced.addListener((added, removed) => {
    forget(removed, "Chrome discarded the tab to save memory.");
    announceTab(added);
  });
}

/** @param {number} tabId */
export const existingTab = (tabId) =>
  chrome.tabs.get(tabId).catch(() => Promise.reject(new Fault("no_tab", "The tab was closed.")));

/** A dialog that opens before the debugger attaches can never be answered, so tabs start blank. @param {Protocol.OpenTab} request */
export async function openTab({ group }) {
  const blank = { url: "about:blank" };
  const windows = await chrome.windows.getAll({ windowTypes: ["normal"] });
  const tab = windows.length
    ? await chrome.tabs.create({ ...blank, active: false })
    : (await chrome.windows.create({ ...blank, focused: false }))?.tabs?.[0];
  const id = tab?.id ?? -1;
  const opened = attachedTab(id);
  if (group) joinGroup(id, group);
  await Promise.all([opened.attach(), updateBlocking()]);
  while ((await existingTab(id)).status === "loading") await opened.nextChange(10);
  await announceTab(id);
  return id;
}

/** Answers when the tab is gone, or when its page asks whether to leave. @param {AttachedTab} tab */
export async function closeTab(tab) {
  await tab.attach();
  await dropWrites((write) => write.tabId === tab.id);
  return whileClosing(tab.id, () => remove(tab));
}

/** @param {AttachedTab} tab */
async function remove(tab) {
  tab.departure = { closes: true, at: Date.now() };
  chrome.tabs.remove(tab.id).catch(ignore);
  const { dialog } = tab;
  const deadline = Date.now() + 8000;
  while (attachedTabs.has(tab.id) && (!tab.dialog || tab.dialog === dialog) && Date.now() < deadline)
    await tab.nextChange(100);
  return !attachedTabs.has(tab.id);
}

/** @param {Protocol.ActivateTab} request */
export async function activateTab({ tabId, window }) {
  const { windowId } = await existingTab(tabId);
  await chrome.tabs.update(tabId, { active: true });
  if (window) await chrome.windows.update(windowId, { focused: true });
  await announceWindow(windowId);
}

const FOCUS_MS = 1500;

/** @param {number} windowId */
const existingWindow = (windowId) =>
  chrome.windows.get(windowId).catch(() => Promise.reject(new Fault("not_found", "That window has closed.")));

export const listWindows = async () =>
  (await chrome.windows.getAll()).map(({ id = -1, type, state, focused }) => ({
    windowId: id,
    type,
    state,
    focused,
  }));

/** @param {Protocol.FocusWindow} request */
export async function focusWindow({ windowId }) {
  const { state } = await existingWindow(windowId);
  await chrome.windows.update(windowId, { focused: true, ...(state === "minimized" && { state: "normal" }) });
  const deadline = Date.now() + FOCUS_MS;
  while (!(await existingWindow(windowId)).focused) {
    if (Date.now() > deadline) return false;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return true;
}

/** @param {Protocol.MoveTab} request */
export async function moveTab({ tabId, windowId }) {
  await existingWindow(windowId);
  const origin = (await chrome.tabs.get(tabId)).windowId;
  await chrome.tabs.move(tabId, { windowId, index: -1 }).catch((error) => {
    throw new Fault("unavailable", `Chrome would not move the tab: ${messageOf(error)}`);
  });
  await Promise.all([origin, windowId].map(announceWindow));
}
