/** Native dialogs and HTTP logins. They stay open until the bridge, or the person, answers. */
import { Fault, ignore } from "../fault.js";
import { settle } from "../input/settle.js";
import { Watch } from "../input/watch.js";
import { holdGets } from "../interception/gets.js";
import { notify } from "../link/socket.js";
import { remember } from "./attached.js";
import { stepBackIfRaised } from "./place.js";

/** @typedef {import("./attached.js").Dialog} Dialog */

/** Dialogs that follow each other within this time are one run. */
const RUN_GAP_MS = 1000;
const MAX_RUN_MS = 30_000;
/** A page asks within this time of being told to go. */
const ASKING_MS = 5000;

/** @param {number} tabId @param {Dialog} opened @returns {Protocol.DialogOpened} */
export const dialogEvent = (tabId, { login, destination, closes, ...dialog }) => ({
  tabId,
  dialog,
  destination,
  closes,
});

/** @param {AttachedTab} tab @param {Dialog} dialog */
export function dialogOpened(tab, dialog) {
  if (tab.dismissing && !dialog.login && Date.now() < tab.dismissing.until) {
    tab.dismissing = { until: Date.now() + RUN_GAP_MS, count: tab.dismissing.count + 1 };
    tab.send("Page.handleJavaScriptDialog", { accept: false }).catch(ignore);
    return;
  }
  if (dialog.type === "confirm" || dialog.type === "prompt") holdGets(tab, { scope: "all" });
  if (dialog.type === "beforeunload") stepBackIfRaised(tab).catch(ignore);
  const { at, ...departure } = tab.departure;
  if (dialog.type === "beforeunload" && Date.now() < at + ASKING_MS) Object.assign(dialog, departure);
  tab.departure = { at: 0 };
  tab.dialog = dialog;
  notify("dialog", dialogEvent(tab.id, dialog));
  tab.changed();
  remember();
}

/** @param {AttachedTab} tab @param {boolean} accepted @param {string} text */
export function dialogClosed(tab, accepted, text = "") {
  if (!tab.dialog) return;
  const stays = tab.dialog.type === "beforeunload" && !accepted;
  tab.dialog = null;
  tab.watch ??= new Watch();
  tab.watch.resume();
  // What follows comes of the answer.
  tab.watch.unasked = {};
  if (stays) tab.watch.loads.clear();
  notify("dialogClosed", { tabId: tab.id, accepted, text });
  tab.changed();
  remember();
}

/** @param {AttachedTab} tab @param {Protocol.HandleDialog} answer */
export async function handleDialog(tab, { accept, text, rest }) {
  const { dialog } = tab;
  if (!dialog) throw new Fault("not_found", "The dialog has already closed.");
  tab.dismissing = rest ? { until: Date.now() + RUN_GAP_MS, count: 0 } : null;
  if (dialog.login) {
    const [username, ...password] = text.split(":");
    const authChallengeResponse = accept
      ? { response: "ProvideCredentials", username, password: password.join(":") }
      : { response: "CancelAuth" };
    const { requestId, sessionId } = dialog.login;
    dialogClosed(tab, accept);
    await tab.send("Fetch.continueWithAuth", { requestId, authChallengeResponse }, sessionId);
  } else {
    await tab.send("Page.handleJavaScriptDialog", { accept, promptText: text });
    while (tab.dialog === dialog && tab.hasDebugger) await tab.nextChange(100);
  }
  const deadline = Date.now() + MAX_RUN_MS;
  while (Date.now() < Math.min(tab.dismissing?.until ?? 0, deadline)) await tab.nextChange(100);
  return { ...(await settle(tab)), result: tab.dismissing?.count };
}
