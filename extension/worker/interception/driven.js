/** The tabs in which an agent acted last. What their pages send is its doing, until the person touches them. */

/**
 * @typedef {object} Drive
 * @property {number} actedAt
 * @property {number} [opener] For a popup in which no agent has acted yet, the tab that it goes by.
 * @property {boolean} [isAdopting] It is a popup that has no hold of its own yet.
 * @property {boolean} [isAbandoned] It was let go while it was holding, and nobody is left to ask.
 * @property {boolean} [isClosing]
 * @property {boolean} [isGone] It has closed, and its page has sent its last.
 * @property {boolean} [startedSharedWorker]
 */

/** @type {Map<number, Drive>} */
export const driven = new Map();

export const drivenRestored = chrome.storage.session.get("driven").then((stored) => {
  for (const [id, drive] of /** @type {[number, Drive][]} */ (stored.driven ?? [])) driven.set(id, drive);
});

export const rememberDriven = () => chrome.storage.session.set({ driven: [...driven] });

/** Whether the tab is one of these, or a popup that goes by one. @param {number[]} tabIds @param {number} tabId @returns {boolean} */
export function goesBy(tabIds, tabId) {
  const opener = driven.get(tabId)?.opener;
  return tabIds.includes(tabId) || (opener !== undefined && goesBy(tabIds, opener));
}
