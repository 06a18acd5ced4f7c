import assert from "node:assert/strict";
import { test } from "node:test";
import { fetchedData, noteResponse } from "../../extension/worker/tabs/fetched.js";

test("a poll with a new query each time does not push out what was fetched once", async () => {
  const tab = { send: async () => ({ body: "{}" }), bounded: (reading) => reading };
  const polls = Array.from({ length: 100 }, (_, number) => `/events?since=${number}`);
  for (const url of ["/state", ...polls]) {
    const response = { url, status: 200, mimeType: "application/json" };
    noteResponse(tab, { requestId: url, type: "XHR", response }, "GET");
  }
  const kept = (await fetchedData(tab, { after: 0 })).map(({ url }) => url);
  assert.deepEqual(kept, ["/state", ...polls.slice(-29)]);
});
