/** The files that actions have saved. */

const FINISHING_MS = 5000;
const POLL_MS = 25;
const STATES = { in_progress: "inProgress", complete: "completed", interrupted: "canceled" };

/** @param {chrome.downloads.DownloadItem} item @returns {Protocol.Download} */
const describe = (item) => ({
  url: item.url,
  name: item.filename.split(/[\\/]/).at(-1) ?? "",
  path: item.filename,
  bytes: item.bytesReceived,
  state: STATES[item.state],
  number: item.id,
  source: item.finalUrl,
  endedAt: item.endTime ? Date.parse(item.endTime) / 1000 : null,
});

/**
 * Adds the files' paths, and the downloads that began in a popup before it could be watched.
 * @param {AttachedTab} tab @param {import("../input/watch.js").Watch} watch
 */
export async function completeDownloads(tab, watch) {
  const deadline = Date.now() + FINISHING_MS;
  const startedAfter = new Date(watch.startedAt - 1).toISOString();
  while (watch.downloads.size || watch.popups.size) {
    for (const item of await chrome.downloads.search({ startedAfter })) {
      const known = [...watch.downloads].find(([, { url }]) => [item.url, item.finalUrl].includes(url));
      if (known || [...watch.popups.values()].includes(item.url))
        watch.downloads.set(known?.[0] ?? item.url, describe(item));
    }
    if (!watch.downloading || Date.now() > deadline) return;
    await tab.nextChange(POLL_MS);
  }
}

/** @param {Protocol.FindDownload} request */
export async function findDownload({ number }) {
  const [item] = await chrome.downloads.search({ id: number });
  return item ? describe(item) : null;
}
