/** Everything that the bridge can ask of the browser. */
import { accessibilityTree } from "./accessibility.js";
import { keepBlocking, updateBlocking } from "./blocking.js";
import { boxOf } from "./boxes.js";
import { answerDialog } from "./dialogs.js";
import { emulate } from "./emulation.js";
import { Fault, ignore } from "./fault.js";
import { perform } from "./gestures.js";
import { held, hold } from "./held.js";
import { learnListeners } from "./listeners.js";
import { matching } from "./matching.js";
import { navigate } from "./navigation.js";
import { isHeadless, osAwait, osBegin, osCheck, osEnd, osPointer, osPrepare, osSettle } from "./os-input.js";
import { ask, sync } from "./pages.js";
import { highlight, picture } from "./pictures.js";
import { aim } from "./pointer.js";
import { clipboard, cookies } from "./profile.js";
import { reattach, reloadExtension } from "./restart.js";
import { runScript } from "./scripts.js";
import { expectSecret, redact } from "./secrets/redaction.js";
import { endWatch, settle } from "./settle.js";
import { announceTab, announceWindow } from "./tabs.js";
import { callTool, probeTools } from "./tool-calls.js";
import { flushLog } from "./traffic.js";
import { storeWards, wards } from "./wards.js";
import { focusWindow, listWindows, moveTab } from "./windows.js";
import { dropWrites, releaseWrite, stallWrite } from "./writes.js";

/** @typedef {import("./held.js").HeldTab} HeldTab */

/** @param {number} tabId */
const existing = (tabId) =>
  chrome.tabs.get(tabId).catch(() => Promise.reject(new Fault("no_tab", "The tab was closed.")));

/** Naming a tab in one of these commands takes hold of it. @param {(tab: HeldTab, args: any) => unknown} command */
const onTab = (command) => async (/** @type {{tabId: number}} */ args) => {
  if (!held.has(args.tabId)) {
    await existing(args.tabId);
    hold(args.tabId);
    await keepBlocking();
  }
  return command(hold(args.tabId), args);
};

/** A dialog that opens before the debugger attaches can never be answered, so tabs start blank. */
async function open() {
  const blank = { url: "about:blank" };
  const windows = await chrome.windows.getAll({ windowTypes: ["normal"] });
  const tab = windows.length
    ? await chrome.tabs.create({ ...blank, active: false })
    : (await chrome.windows.create({ ...blank, focused: false }))?.tabs?.[0];
  const id = tab?.id ?? -1;
  const opened = hold(id);
  await Promise.all([opened.attach(), keepBlocking()]);
  while ((await existing(id)).status === "loading") await opened.nextChange(10);
  await announceTab(id);
  return id;
}

/** Answers when the tab is gone, or when its page asks whether to leave. @param {HeldTab} tab */
async function close(tab) {
  await tab.attach();
  await dropWrites((write) => write.tabId === tab.id);
  chrome.tabs.remove(tab.id).catch(ignore);
  const { dialog } = tab;
  const deadline = Date.now() + 8000;
  while (held.has(tab.id) && (!tab.dialog || tab.dialog === dialog) && Date.now() < deadline)
    await tab.nextChange(100);
  return !held.has(tab.id);
}

/** @param {{tabId: number, window: boolean}} request With `window`, also raises the tab's window. */
async function activate({ tabId, window }) {
  const { windowId } = await existing(tabId);
  await chrome.tabs.update(tabId, { active: true });
  if (window) await chrome.windows.update(windowId, { focused: true });
  await announceWindow(windowId);
}

/** @param {{hold: boolean, block: boolean, exempt: number[]}} wanted */
export async function setWards(wanted) {
  const holdChanges = wanted.hold !== wards.hold;
  await storeWards(wanted);
  const attaching = [...(holdChanges ? held.values() : [])].flatMap((tab) =>
    [undefined, ...tab.frameSessions].map((session) =>
      tab.bounded(tab.attachChildren(session), 1000).catch(ignore),
    ),
  );
  await Promise.all([...attaching, updateBlocking()]);
}

/** @type {Record<string, (args: any) => unknown>} */
export const commands = {
  ping: () => true,
  open,
  close: onTab(close),
  activate,
  release: ({ tabId }) => held.get(tabId)?.release().then(keepBlocking),
  navigate: onTab(async (tab, request) => {
    await dropWrites((write) => write.tabId === tab.id);
    return navigate(tab, request);
  }),
  setWards,
  dropWrites: () => dropWrites(() => true),
  stallWrite: ({ id }) => held.get(stallWrite(id)?.tabId ?? -1)?.changed(),
  releaseWrite: async ({ id, send }) => held.get((await releaseWrite(id, send)).tabId)?.watch?.resume(),
  sync: onTab(async (tab, request) => {
    await tab.attach();
    if (!request.trace && !tab.watch && (request.sweep || request.fresh) && (tab.stirred || request.fresh))
      await learnListeners(tab);
    return sync(tab, request);
  }),
  ask: onTab((tab, { document, op, args }) =>
    op === "matching" ? matching(tab, document, args) : ask(tab, document, op, args),
  ),
  emulate: onTab(emulate),
  expectSecret: onTab(expectSecret),
  debuggerProblem: onTab((tab) => (tab.attached ? "" : tab.debuggerProblem)),
  loadedBy: ({ tabId }) => held.get(tabId)?.loadedBy,
  aim: onTab(aim),
  perform: onTab(perform),
  settle: onTab(settle),
  endWatch: ({ tabId }) => {
    const tab = held.get(tabId);
    if (tab) endWatch(tab);
  },
  answerDialog: onTab(answerDialog),
  picture: onTab(picture),
  highlight: onTab(highlight),
  boxOf: onTab((tab, args) => boxOf(tab, args.target ?? args)),
  runScript: onTab(runScript),
  probeTools: onTab(probeTools),
  callTool: onTab(callTool),
  accessibilityTree: onTab(accessibilityTree),
  flushLog: onTab(flushLog),
  redact: onTab(redact),
  reattach: onTab(reattach),
  reloadExtension,
  cookies,
  clipboard,
  listWindows,
  focusWindow,
  moveTab,
  isHeadless,
  osPrepare: onTab(osPrepare),
  osPointer: onTab(osPointer),
  osBegin: onTab(osBegin),
  osCheck: onTab(osCheck),
  osAwait: onTab(osAwait),
  osSettle: onTab(osSettle),
  osEnd: onTab(osEnd),
};
