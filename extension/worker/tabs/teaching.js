/** Passes on what the person does in a tab in which they teach a job. */
import { notify } from "../link/socket.js";
import { attachedTabs } from "./attached.js";

/**
 * @param {AttachedTab} tab @param {string} document
 * @param {{action: Protocol.PersonActed["action"] | "on" | "off", node: number, value: Protocol.PersonActed["value"]}} taught
 */
export function noteTaught(tab, document, { action, node, value }) {
  if (action === "on" || action === "off") tab.isTaught = action === "on";
  else if (tab.isTaught) notify("acted", { tabId: tab.id, document, node, action, value });
}

/** No page hears of the address bar, a bookmark or the back button. */
export function followTeaching() {
  chrome.webNavigation.onCommitted.addListener(
    ({ tabId, frameId, url, transitionType, transitionQualifiers }) => {
      const isOwn = transitionQualifiers.some((how) => /forward_back|from_address_bar/.test(how));
      const tab = attachedTabs.get(tabId);
      if (tab && !frameId && (isOwn || /typed|auto_bookmark|generated/.test(transitionType)))
        noteTaught(tab, "", { action: "go", node: 0, value: url });
    },
  );
}
