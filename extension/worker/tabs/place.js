/** Keeps the person's place: what an agent's page opens stays behind their tab, or goes back behind it. */
import { ignore } from "../fault.js";
import { pointerOf } from "../input/pointer.js";
import { addRealmScript } from "../interception/realms.js";
import { openBehind } from "./popup-hook.js";

const CTRL_AND_META = 6;
const OPENING_MS = 1000;

/** By window, its active tab and the one before that. @type {Map<number, number[]>} */
const fronts = new Map();
/** By window, when its active tab last changed. @type {Map<number, number>} */
const raisedAt = new Map();
/** The window that has the focus, and the one before that. @type {number[]} */
let focused = [];

export const isHeadless = () => /Headless/.test(navigator.userAgent);

/** A release with no press is no click, wherever it lands. @param {AttachedTab} tab */
async function letOpen(tab) {
  const [{ watch }, deadline] = [tab, Date.now() + OPENING_MS];
  const before = watch?.popups.size;
  const release = {
    type: "mouseReleased",
    button: "left",
    modifiers: CTRL_AND_META,
    x: 0,
    y: 0,
    ...pointerOf(tab),
  };
  await tab.bounded(tab.send("Input.dispatchMouseEvent", release), OPENING_MS).catch(ignore);
  while (watch && watch.popups.size === before && Date.now() < deadline) await tab.nextChange(50);
}

/**
 * For a tab that has come to the front unasked. If the person was looking at its opener, they follow.
 * @param {number} tabId @param {number} [openerId]
 */
export async function stepBack(tabId, openerId) {
  const { active, windowId } = await chrome.tabs.get(tabId);
  const displaced = fronts.get(windowId)?.find((id) => id !== tabId);
  if (active && displaced !== undefined && displaced !== openerId)
    await chrome.tabs.update(displaced, { active: true });
  const [now, before = chrome.windows.WINDOW_ID_NONE] = focused;
  const isNewWindow = displaced === undefined && now === windowId && before !== chrome.windows.WINDOW_ID_NONE;
  if (isNewWindow && fronts.get(before)?.[0] !== openerId)
    await chrome.windows.update(before, { focused: true });
}

/** Chrome brings a tab forward for its question about leaving. @param {AttachedTab} tab */
export async function stepBackIfRaised(tab) {
  const since = tab.watch?.startedAt ?? tab.departure.at;
  const { windowId } = await chrome.tabs.get(tab.id);
  if (since && (raisedAt.get(windowId) ?? 0) >= since) await stepBack(tab.id);
}

export function followPlace() {
  chrome.tabs.query({ active: true }).then((tabs) => {
    for (const { id = -1, windowId } of tabs) if (!fronts.has(windowId)) fronts.set(windowId, [id]);
  });
  chrome.windows.getLastFocused().then(({ id = -1, focused: has }) => has && focused.push(id), ignore);
  chrome.tabs.onActivated.addListener(({ tabId, windowId }) => {
    fronts.set(windowId, [tabId, ...(fronts.get(windowId) ?? []).slice(0, 1)]);
    raisedAt.set(windowId, Date.now());
  });
  chrome.windows.onRemoved.addListener((windowId) => fronts.delete(windowId) && raisedAt.delete(windowId));
  chrome.windows.onFocusChanged.addListener((windowId) => {
    if (windowId !== chrome.windows.WINDOW_ID_NONE && windowId !== focused[0])
      focused = [windowId, ...focused.slice(0, 1)];
  });
  // Nobody types in a headless browser.
  if (isHeadless()) return;
  addRealmScript({
    name: "popups",
    install: openBehind,
    onReport({ tab }) {
      const opening = letOpen(tab);
      if (tab.watch) tab.watch.opening = opening;
    },
  });
}
