/** One lasting port to each document, so that no message has to open a channel of its own. */

/** @typedef {{tabId: number, port: chrome.runtime.Port, awaited: Map<number, PromiseWithResolvers<any>>}} Line */

/** @type {Map<string, Line>} */
const lines = new Map();
let lastId = 0;

/** @param {number} tabId @param {string} document */
function connect(tabId, document) {
  /** @type {Line} */
  const line = { tabId, port: chrome.tabs.connect(tabId, { documentId: document }), awaited: new Map() };
  line.port.onMessage.addListener(({ id, ...answer }) => {
    line.awaited.get(id)?.resolve(answer);
    line.awaited.delete(id);
  });
  line.port.onDisconnect.addListener(() => hangUp(document, chrome.runtime.lastError?.message));
  lines.set(document, line);
  return line;
}

/** Fails whatever awaits the document's answer. @param {string} document */
export function hangUp(document, why = "The document has gone.") {
  const line = lines.get(document);
  lines.delete(document);
  line?.port.disconnect();
  for (const { reject } of line?.awaited.values() ?? []) reject(new Error(why));
}

/** To each of a tab's documents that has our scripts, with no answer wanted. @param {number} tabId @param {string} op */
export function tellAll(tabId, op) {
  for (const line of lines.values()) if (line.tabId === tabId) line.port.postMessage({ id: 0, op });
}

/** Fails if the document has no scripts of ours, or goes before it answers. @param {number} tabId @param {string} document @param {object} message */
export async function exchange(tabId, document, message) {
  const { port, awaited } = lines.get(document) ?? connect(tabId, document);
  const id = ++lastId;
  const answer = Promise.withResolvers();
  port.postMessage({ id, ...message });
  awaited.set(id, answer);
  return answer.promise;
}
