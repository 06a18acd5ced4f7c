/** The browser's windows. */
import { Fault, messageOf } from "./fault.js";
import { announceWindow } from "./tabs.js";

const FOCUS_MS = 1500;

/** @param {number} windowId */
const existing = (windowId) =>
  chrome.windows.get(windowId).catch(() => Promise.reject(new Fault("not_found", "That window has closed.")));

export const listWindows = async () =>
  (await chrome.windows.getAll()).map(({ id, type, state, focused }) => ({
    windowId: id,
    type,
    state,
    focused,
  }));

/** @param {{windowId: number}} request */
export async function focusWindow({ windowId }) {
  const { state } = await existing(windowId);
  await chrome.windows.update(windowId, { focused: true, ...(state === "minimized" && { state: "normal" }) });
  const deadline = Date.now() + FOCUS_MS;
  while (!(await existing(windowId)).focused) {
    if (Date.now() > deadline) return false;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return true;
}

/** @param {{tabId: number, windowId: number}} request */
export async function moveTab({ tabId, windowId }) {
  await existing(windowId);
  const origin = (await chrome.tabs.get(tabId)).windowId;
  await chrome.tabs.move(tabId, { windowId, index: -1 }).catch((error) => {
    throw new Fault("unavailable", `Chrome would not move the tab: ${messageOf(error)}`);
  });
  await Promise.all([origin, windowId].map(announceWindow));
}
