/** What the bridge wants done about network writes. Kept in storage, since the worker can die at any time. */

export const wards = {
  /** Hold them for the bridge to decide. */
  hold: false,
  /** Block them outright. */
  block: false,
  /** Held tabs that are the person's for now. @type {number[]} */
  exempt: [],
  /** @type {Promise<unknown>} */
  ready: chrome.storage.session.get("wards").then((stored) => {
    Object.assign(wards, stored.wards);
  }),
};

/** @param {{hold: boolean, block: boolean, exempt: number[]}} wanted */
export async function storeWards(wanted) {
  await wards.ready;
  Object.assign(wards, wanted);
  await chrome.storage.session.set({ wards: wanted });
}
