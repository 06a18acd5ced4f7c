/** Everything that the bridge can ask of the browser. */
import { perform } from "../input/gestures.js";
import * as os from "../input/os-input.js";
import { aimAhead, boxOf, pointerArrived } from "../input/pointer.js";
import { endWatch, settle } from "../input/settle.js";
import { abandonDriven, stopDriving } from "../interception/backstop.js";
import { updateBlocking } from "../interception/blocking.js";
import { holdGets } from "../interception/gets.js";
import { forgetInputs, noteAgentInput } from "../interception/messages.js";
import { setInterception } from "../interception/setup.js";
import { holdProblem } from "../interception/unholdable.js";
import { dropWrites, releaseWrite, stallWrite } from "../interception/writes.js";
import { ask } from "../pages/content-scripts.js";
import { readEditors, readField } from "../pages/editors.js";
import { listClickHandlers } from "../pages/listeners.js";
import { highlight, takePicture } from "../pages/pictures.js";
import { accessibilityTree, matching } from "../pages/queries.js";
import { revealAutofill, runScript } from "../pages/scripts.js";
import { sync } from "../pages/sync.js";
import { expectSecret, redact, unmaskAddress } from "../secrets/redaction.js";
import { attachedTab, attachedTabs, reattach, reloadExtension } from "../tabs/attached.js";
import { handleDialog } from "../tabs/dialogs.js";
import { findDownload } from "../tabs/downloads.js";
import { emulate } from "../tabs/emulation.js";
import { fetchedData } from "../tabs/fetched.js";
import { leaveGroup } from "../tabs/groups.js";
import { answerInterruption } from "../tabs/interruptions.js";
import { historyAddress, navigate, revive } from "../tabs/navigation.js";
import { isHeadless } from "../tabs/place.js";
import { listCookies, useClipboard } from "../tabs/profile.js";
import * as tabs from "../tabs/tabs.js";
import { flushLog } from "../tabs/traffic.js";
import { callTool, probeTools, readToolAnswer } from "../tools/page-tools.js";
import { showCards } from "./status.js";

const FETCHING_MS = 30_000;

/**
 * Naming a tab in one of these commands attaches to it.
 * @template Args, Result @param {(tab: AttachedTab, args: Args) => Result | Promise<Result>} command
 * @returns {(args: Args & {tabId: number}) => Promise<Result>}
 */
const onTab = (command) => async (args) => {
  if (!attachedTabs.has(args.tabId)) {
    const { discarded } = await tabs.existingTab(args.tabId);
    const tab = attachedTab(args.tabId);
    tab.isDiscarded = discarded;
    await updateBlocking();
  }
  return command(attachedTab(args.tabId), args);
};

/** @satisfies {Answerers<Protocol.Commands>} */
export const commands = {
  ping: () => true,
  showCards,
  openTab: tabs.openTab,
  closeTab: onTab(tabs.closeTab),
  activateTab: tabs.activateTab,
  async releaseTab({ tabId }) {
    await attachedTabs.get(tabId)?.release();
    await Promise.all([stopDriving(tabId), leaveGroup(tabId)]);
    await updateBlocking();
  },
  navigate: onTab(async (tab, /** @type {Protocol.Navigate} */ request) => {
    const url = request.shownIn ? await unmaskAddress(request.shownIn, request.url ?? "") : request.url;
    forgetInputs(tab);
    await dropWrites((write) => write.tabId === tab.id);
    return navigate(tab, { ...request, url });
  }),
  setInterception,
  holdGets: onTab(holdGets),
  stallWrite: ({ id }) => attachedTabs.get(stallWrite(id)?.tabId ?? -1)?.changed(),
  async releaseWrite({ id, send }) {
    const { tabId, stalled } = await releaseWrite(id, send);
    if (stalled) attachedTabs.get(tabId)?.watch?.resume();
  },
  sync: onTab(async (tab, /** @type {Protocol.Sync} */ request) => {
    if (tab.isDiscarded) await revive(tab);
    await pointerArrived(tab);
    return sync(tab, request);
  }),
  ask: onTab(async (tab, /** @type {Protocol.Ask} */ { document, op, args }) => {
    await pointerArrived(tab);
    if (op === "readField") return readField(tab, document, args);
    if (op === "fetchPdf") return ask(tab, document, op, args, FETCHING_MS);
    return op === "matching" ? matching(tab, document, args) : ask(tab, document, op, args);
  }),
  readEditors: onTab(readEditors),
  emulate: onTab(emulate),
  expectSecret: onTab(expectSecret),
  debuggerProblem: onTab((tab) => tab.regain().then(() => tab.debuggerProblem)),
  holdProblem: onTab(holdProblem),
  fetchedData: (request) => fetchedData(attachedTabs.get(request.tabId), request),
  loadedBy: ({ tabId }) => attachedTabs.get(tabId)?.loadedBy ?? null,
  historyAddress: onTab(historyAddress),
  listClickHandlers: onTab(listClickHandlers),
  aimPointer: onTab((tab, /** @type {Protocol.AimPointer} */ request) =>
    aimAhead(tab, request, noteAgentInput(tab)),
  ),
  perform: onTab(perform),
  settle: onTab((tab, /** @type {Protocol.Settle} */ { grace }) => settle(tab, { grace })),
  endWatch: ({ tabId }) => {
    const tab = attachedTabs.get(tabId);
    if (tab) endWatch(tab);
  },
  handleDialog: onTab(handleDialog),
  answerInterruption,
  findDownload,
  revealAutofill: onTab(revealAutofill),
  takePicture: onTab(takePicture),
  highlight: onTab(highlight),
  boxOf: onTab((tab, /** @type {Protocol.BoxOf} */ { target }) => boxOf(tab, target)),
  runScript: onTab(runScript),
  probeTools: onTab(probeTools),
  callTool: onTab(callTool),
  readToolAnswer: onTab(readToolAnswer),
  accessibilityTree: onTab(accessibilityTree),
  flushLog: onTab(flushLog),
  redact: onTab(redact),
  reattach: onTab((tab) => reattach(tab, updateBlocking)),
  reloadExtension: () => abandonDriven().then(reloadExtension),
  listCookies,
  useClipboard,
  listWindows: tabs.listWindows,
  focusWindow: tabs.focusWindow,
  moveTab: tabs.moveTab,
  isHeadless,
  osPrepare: onTab(os.osPrepare),
  osPointer: onTab(os.osPointer),
  osBegin: onTab(os.osBegin),
  osCheck: onTab(os.osCheck),
  osAwait: onTab(os.osAwait),
  osSettle: onTab(os.osSettle),
  osEnd: onTab(os.osEnd),
};

/** @typedef {AssertNone<UndeclaredAnswers<typeof commands, Protocol.Commands>>} Undrifted */
