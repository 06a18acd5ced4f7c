/** The service worker. Chrome may end it at any time, so every listener is added as it starts. */

import { followCauses } from "./input/settle.js";
import { abandonDriven, followDriving, stopDriving } from "./interception/backstop.js";
import { installCheckpoint, reportRefused } from "./interception/checkpoint.js";
import { followMessages, noteTouch } from "./interception/messages.js";
import { pageFetch } from "./interception/parking.js";
import { followPopups, recallPopups } from "./interception/popups.js";
import { addRealmScript } from "./interception/realms.js";
import { followServiceWorkers } from "./interception/service-workers.js";
import { dropOrphans, setInterception } from "./interception/setup.js";
import { followUnheld } from "./interception/unheld.js";
import { dropWrites, NO_INTERCEPTION } from "./interception/writes.js";
import { commands } from "./link/commands.js";
import { notify, startLink } from "./link/socket.js";
import { screen } from "./secrets/redaction.js";
import { keepFields } from "./secrets/vault.js";
import { attachedTabs, releaseAll, restored } from "./tabs/attached.js";
import { followDebugger } from "./tabs/debugger-events.js";
import { dialogEvent } from "./tabs/dialogs.js";
import { followInterruptions, refuseInterruptions } from "./tabs/interruptions.js";
import { followNavigation } from "./tabs/navigation.js";
import { followPlace } from "./tabs/place.js";
import { allTabs, followTabs } from "./tabs/tabs.js";
import { followTeaching, noteTaught } from "./tabs/teaching.js";
import { followToolLists, forgetToldTools } from "./tools/page-tools.js";

/** Detaching loses an open dialog, so tabs are kept through a short loss of the link. */
const RELEASE_MS = 10_000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let releasing;

async function letGo() {
  await abandonDriven();
  await releaseAll();
  await setInterception(NO_INTERCEPTION);
}

function browserName() {
  /** @type {{brand: string, version: string}[]} */
  const brands = Reflect.get(navigator, "userAgentData").brands;
  const named = brands.filter(({ brand }) => !/^Not.*Brand$/.test(brand));
  const { brand, version } = named.find(({ brand }) => brand !== "Chromium") ?? named[0];
  return `${brand} ${version}`;
}

/** The person's name for this profile, or else one that is made up once. */
async function profileName() {
  /** @type {{profile?: string, madeUpName?: string}} */
  const { profile, madeUpName } = await chrome.storage.local.get(["profile", "madeUpName"]);
  const name = madeUpName ?? `${browserName().replace(/ \d+$/, "")} ${crypto.randomUUID().slice(0, 4)}`;
  if (!madeUpName) await chrome.storage.local.set({ madeUpName: name });
  return { profile: profile || name, isNamed: !!profile };
}

/**
 * @param {string} session The bridge's. A new bridge inherits no tabs from the last.
 * @returns {Promise<Protocol.Greeting>}
 */
async function greet(session) {
  clearTimeout(releasing);
  forgetToldTools();
  await restored;
  /** @type {{session?: string, run?: string}} */
  const stored = await chrome.storage.session.get(["session", "run"]);
  if (stored.session !== session) await letGo();
  // Session storage ends with the browser, so `run` tells the bridge when tab ids start over.
  const run = stored.run ?? crypto.randomUUID();
  await chrome.storage.session.set({ session, run });
  const dialogs = [...attachedTabs.values()].flatMap(({ id, dialog }) =>
    dialog ? dialogEvent(id, dialog) : [],
  );
  return {
    browser: browserName(),
    platform: (await chrome.runtime.getPlatformInfo()).os,
    run,
    ...(await profileName()),
    dialogs,
    tabs: await allTabs(),
  };
}

/** @param {boolean} stopped */
function lost(stopped) {
  dropWrites(() => true);
  refuseInterruptions();
  clearTimeout(releasing);
  releasing = setTimeout(letGo, stopped ? 0 : RELEASE_MS);
}

chrome.runtime.onMessage.addListener((message, { tab, documentId = "" }) => {
  const source = attachedTabs.get(tab?.id ?? -1);
  if (source && message.secrets) keepFields(source.id, documentId, message.secrets);
  // During an action, input is the agent's own.
  if (message === "touched" && source?.watch) return;
  if (message === "touched") stopDriving(tab?.id ?? -1);
  if (message.refused) reportRefused(tab?.id ?? -1, message.refused);
  if (!source) return;
  if (message.taught) noteTaught(source, documentId, message.taught);
  else if (message === "dirty") {
    source.dirty = true;
    notify("dirty", { tabId: source.id });
  } else if (message === "touched") {
    source.touchedAt = Date.now();
    noteTouch(source);
    // What a taught page sends is put down to the step that the person has just taken.
    if (!source.isTaught) notify("touched", { tabId: source.id });
  }
});
// First, so that it is the last to see a request before the browser does.
followTabs();
followNavigation();
followTeaching();
followToolLists();
followCauses();
followMessages();
// After the hook of messages, so that it sees each message before that can keep it.
installCheckpoint();
addRealmScript(pageFetch);
followInterruptions();
followPlace();
followDebugger();
followDriving();
followPopups();
followUnheld();
followServiceWorkers();
// A new worker has no link yet, and must not keep its predecessor's tabs if none comes.
lost(false);
startLink({ ready: dropOrphans(), commands, greet, linked: recallPopups, lost, screen });
