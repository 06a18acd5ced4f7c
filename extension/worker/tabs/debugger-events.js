/** Routes what the debugger reports about attached tabs. */
import { ignore } from "../fault.js";
import { isCheckpoint } from "../interception/checkpoint.js";
import { forgetGets } from "../interception/gets.js";
import { frameReceived, noteConnected } from "../interception/messages.js";
import { noteRequestEnd } from "../interception/parking.js";
import { sortPaused } from "../interception/paused.js";
import { dropRealms, realmReported } from "../interception/realms.js";
import { routeChanged } from "../interception/routes.js";
import { forgetOwnRequest, noteOwnRequest } from "../interception/service-workers.js";
import { frameSent, socketCreated } from "../interception/unholdable.js";
import { dropWrites, isHolding } from "../interception/writes.js";
import { notify } from "../link/socket.js";
import { contextCreated, dropContexts, originOfContext } from "../pages/contexts.js";
import { keepHeaders } from "../secrets/vault.js";
import { attachedTabs, remember, restored } from "./attached.js";
import { dialogClosed, dialogOpened } from "./dialogs.js";
import {
  isOwnHabit,
  log,
  pageReplaced,
  requestEnded,
  requestSent,
  responseReceived,
  showValue,
} from "./traffic.js";

/** @type {Record<string, (tab: AttachedTab, params: any, sessionId?: string) => unknown>} */
const HANDLERS = {
  "Runtime.executionContextCreated": contextCreated,
  "Runtime.executionContextDestroyed": (tab, { executionContextId, executionContextUniqueId }, sessionId) => {
    dropContexts(tab, (context) => context.uniqueId === executionContextUniqueId);
    dropRealms(tab, (realm) => realm.sessionId === sessionId && realm.contextId === executionContextId);
  },
  "Runtime.executionContextsCleared"(tab, _params, sessionId) {
    dropContexts(tab, (context) => context.sessionId === sessionId);
    dropRealms(tab, (realm) => realm.sessionId === sessionId);
  },
  "Runtime.bindingCalled": realmReported,
  "Page.javascriptDialogOpening": (tab, { type, message, url, defaultPrompt }) =>
    dialogOpened(tab, { type, message, url, default: defaultPrompt ?? "" }),
  "Page.javascriptDialogClosed": (tab, { result, userInput }) => dialogClosed(tab, result, userInput),
  "Fetch.authRequired": (tab, { requestId, authChallenge: { origin, realm } }, sessionId) =>
    dialogOpened(tab, {
      type: "login",
      message: realm,
      url: origin,
      default: "",
      login: { requestId, sessionId },
    }),
  "Fetch.requestPaused": (tab, params, sessionId) =>
    sortPaused(tab, { ...params, habitual: isOwnHabit(tab, params.request) }, sessionId),

  "Network.requestWillBeSent"(tab, params) {
    if (isCheckpoint(params.request)) return;
    keepHeaders(tab.id, params.request.headers);
    noteOwnRequest(tab, params);
    requestSent(tab, params);
  },
  // Only this one has the header that Chrome adds after a login.
  "Network.requestWillBeSentExtraInfo": (tab, { headers }) => keepHeaders(tab.id, headers),
  "Network.responseReceived": responseReceived,
  "Network.loadingFinished"(tab, params) {
    requestEnded(tab, params);
    forgetOwnRequest(params.requestId);
  },
  "Network.loadingFailed"(tab, params) {
    requestEnded(tab, params);
    noteRequestEnd(params.requestId);
    forgetOwnRequest(params.requestId);
    return dropWrites((write) => write.networkId === params.requestId);
  },
  "Network.webSocketFrameReceived": frameReceived,
  "Network.webSocketCreated": socketCreated,
  "Network.webSocketHandshakeResponseReceived": noteConnected,
  "Network.webSocketFrameSent": frameSent,
  "Page.frameRequestedNavigation"(tab, { url, disposition }) {
    if (disposition === "currentTab") tab.departure = { destination: url, at: Date.now() };
  },
  "Page.frameAttached": (tab) => tab.forgetFrames(),
  "Page.frameNavigated"(tab, { frame }, sessionId) {
    tab.forgetFrames();
    if (frame.parentId || sessionId) return;
    tab.departure = { at: 0 };
    tab.arrival = { at: Date.now(), frameId: frame.id, url: frame.url, from: tab.arrival.url };
    pageReplaced(tab, frame.loaderId);
    // A popup shows one of these while its first request is still to be made.
    if (!frame.unreachableUrl && frame.url !== "about:blank") {
      forgetGets(tab);
      if (isHolding(tab.id)) notify("pageLeft", { tabId: tab.id, newDocument: true });
    }
    // Leaving the page withdraws a login that was never answered.
    if (tab.dialog?.login) dialogClosed(tab, false);
  },
  "Page.navigatedWithinDocument"(tab, { frameId, url }, sessionId) {
    if (frameId === tab.arrival.frameId) tab.arrival.url = url.split("#")[0];
    if (isHolding(tab.id) && !sessionId) routeChanged(tab);
  },
  "Runtime.consoleAPICalled": (tab, { type, args, executionContextId }, sessionId) =>
    log(tab, {
      kind: "console",
      level: type,
      text: args.map(showValue).join(" "),
      source: originOfContext(tab, executionContextId, sessionId),
    }),
  "Runtime.exceptionThrown": (
    tab,
    { exceptionDetails: { exception, text, executionContextId } },
    sessionId,
  ) =>
    log(tab, {
      kind: "console",
      level: "error",
      text: exception ? `${text} ${showValue(exception)}` : text,
      source: originOfContext(tab, executionContextId, sessionId),
    }),

  // Deprecated for the Browser domain's, which no extension may use.
  "Page.downloadWillBegin": (tab, { guid, url, suggestedFilename }) =>
    tab.watch?.downloads.set(guid, { url, name: suggestedFilename, bytes: 0, state: "inProgress" }),
  "Page.downloadProgress"(tab, { guid, receivedBytes, state }) {
    Object.assign(tab.watch?.downloads.get(guid) ?? {}, { bytes: receivedBytes, state });
    tab.changed();
  },
  "Page.fileChooserOpened"(tab, { backendNodeId }, sessionId) {
    if (tab.watch) tab.watch.fileChooser = { backendNodeId, sessionId };
  },
  "Input.dragIntercepted": (tab, { data }) => tab.dispatchEvent(new CustomEvent("drag", { detail: data })),
  "Page.screencastFrame": (tab, { sessionId }) => tab.send("Page.screencastFrameAck", { sessionId }),
  "Target.attachedToTarget"(tab, { sessionId, targetInfo, waitingForDebugger }) {
    const isFrame = targetInfo.type === "iframe";
    if (isFrame) tab.frameSessions.add(sessionId);
    if (targetInfo.type === "worker") tab.workerSessions.add(sessionId);
    if (targetInfo.type === "service_worker")
      tab.serviceWorkers.set(sessionId, { targetId: targetInfo.targetId, at: Date.now() });
    if (isFrame && !waitingForDebugger) tab.doubtfulSessions.add(sessionId);
    // Commands are carried out in order, and some are answered only once the target runs.
    const enabling = isFrame
      ? tab.enable(sessionId)
      : tab.enableWorker(sessionId, targetInfo.type, !waitingForDebugger);
    return Promise.all([enabling, tab.send("Runtime.runIfWaitingForDebugger", {}, sessionId)]);
  },
  "Target.detachedFromTarget"(tab, { sessionId }) {
    tab.frameSessions.delete(sessionId);
    tab.workerSessions.delete(sessionId);
    tab.serviceWorkers.delete(sessionId);
    tab.doubtfulSessions.delete(sessionId);
    dropContexts(tab, (context) => context.sessionId === sessionId);
    dropRealms(tab, (realm) => realm.sessionId === sessionId);
    return dropWrites((write) => write.sessionId === sessionId);
  },
  "Inspector.targetCrashed"(tab, _params, sessionId) {
    if (sessionId) return;
    tab.gone = "The tab crashed. Browse to an address to revive it, or bind another tab.";
    tab.changed();
    return dropWrites((write) => write.tabId === tab.id);
  },
};

export function followDebugger() {
  chrome.debugger.onEvent.addListener(async ({ tabId, sessionId }, method, params) => {
    await restored;
    const tab = attachedTabs.get(tabId ?? -1);
    // Commands fail when their tab or frame has just gone, and then nothing is left to do.
    if (tab && method in HANDLERS)
      await Promise.resolve(HANDLERS[method](tab, params, sessionId)).catch(ignore);
  });
  chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
    await restored;
    dropWrites((write) => write.tabId === tabId, true);
    const tab = attachedTabs.get(tabId ?? -1);
    if (!tab) return;
    tab.declined = reason === "canceled_by_user";
    tab.withdrawnAt = Date.now();
    tab.detached(
      tab.declined
        ? "the person closed Chrome's debugging bar"
        : "Chrome withdrew the debugger from this tab",
    );
    dialogClosed(tab, false);
    await remember();
  });
}
