/** What an action sends on sockets while nothing is held, for the receipt. */
import { notify } from "../link/socket.js";
import { messagesOf } from "./bodies.js";
import { isPing } from "./heartbeats.js";

/** @typedef {import("../input/watch.js").Watch} Watch */

const MAX_MESSAGES = 500;

/** By each socket's address, which is not known for one that was open first. @type {WeakMap<Watch, Map<string | undefined, import("./bodies.js").Sent[]>>} */
const passed = new WeakMap();

/** @param {Watch} watch @param {string | undefined} url @param {import("./bodies.js").Sent} message */
export function notePassed(watch, url, message) {
  const sockets = passed.get(watch) ?? new Map();
  const messages = sockets.get(url) ?? [];
  if (isPing(message) || messages.length >= MAX_MESSAGES) return;
  messages.push(message);
  passed.set(watch, sockets.set(url, messages));
}

/** As the action ends. If none was traced to it, they were the page's own. @param {number} tabId @param {Watch} watch */
export async function reportPassed(tabId, watch) {
  const sockets = passed.get(watch);
  if (!sockets || !watch.report().sentMessage) return;
  for (const [address, messages] of sockets) {
    const url = address ?? `${new URL((await chrome.tabs.get(tabId)).url ?? "").origin}/`;
    notify("passed", { tabId, method: "SEND", url, resource: "WebSocket", ...messagesOf(messages) });
  }
}
