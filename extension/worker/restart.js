/** Starting over: the debugger in one tab, or the whole extension. */
import { ignore } from "./fault.js";
import { releaseAll } from "./held.js";
import { dropWrites } from "./writes.js";

/** Returns why there is still no debugger, if there is none. The person's refusal of it stands. @param {import("./held.js").HeldTab} tab */
export async function reattach(tab) {
  if (!tab.declined) {
    await dropWrites((write) => write.tabId === tab.id);
    await chrome.debugger.detach({ tabId: tab.id }).catch(ignore);
    tab.detached("it is being attached again");
    await tab.attach();
  }
  return tab.attached ? "" : tab.debuggerProblem;
}

export async function reloadExtension() {
  await releaseAll();
  chrome.runtime.reload();
}
