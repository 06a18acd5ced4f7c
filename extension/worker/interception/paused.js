/** Sorts the requests that the debugger pauses, before any is held. */
import { notify } from "../link/socket.js";
import { isActive, isReadOnly } from "./blocking.js";
import { answerCheckpoint, isCheckpoint } from "./checkpoint.js";
import { resumeParked } from "./parking.js";
import { inTurn } from "./routes.js";
import { fallsTo } from "./service-workers.js";
import { whileHandling } from "./unheld.js";
import { interception, READING_METHOD, requestPaused } from "./writes.js";

/** @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
export function sortPaused(tab, params, sessionId) {
  const { requestId, request } = params;
  const pass = () => tab.send("Fetch.continueRequest", { requestId }, sessionId);
  if (isCheckpoint(request)) return answerCheckpoint(tab, params, sessionId);
  const isWaived = interception.waived.includes(tab.id) && isActive(tab.id);
  // It is recorded like any other that meets no hold.
  if (isWaived) return resumeParked(tab, params, sessionId) || pass();
  return whileHandling(request, async (documentId) => {
    if (resumeParked(tab, params, sessionId)) return;
    const isWrite = !READING_METHOD.test(request.method) && /^https?:/.test(request.url);
    if (
      isWrite &&
      sessionId &&
      tab.serviceWorkers.has(sessionId) &&
      !(await fallsTo(tab, sessionId, request))
    )
      return pass();
    // No rule can tell the tab of a service worker's write, or of one from a page that has been left.
    if (isWrite && isReadOnly(tab.id)) {
      notify("blocked", { tabId: tab.id, method: request.method, url: request.url });
      return tab.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" }, sessionId);
    }
    return inTurn(tab, params, sessionId, () => requestPaused(tab, { ...params, documentId }, sessionId));
  });
}
