/** Which requests are an action's own, and where a frame's boxes lie in its tab. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { overlap, place } from "../../extension/worker/input/pointer.js";
import { Watch } from "../../extension/worker/input/watch.js";

/** An action whose input event was in flight from 1000 to 1010. */
function clicked(more, work) {
  const watch = Object.assign(new Watch(), { inputAt: 1010 }, more);
  const idle = { spans: [{ from: 1000, to: 1010 }], ownRequests: [], heard: false, pollsAt: [], talks: [] };
  watch.work.set("page", { ...idle, ...work });
  return watch;
}

function send(watch, url, startedAt, more) {
  const request = { method: "GET", url, resource: "Fetch", startedAt, habitual: false, ...more };
  watch.noteRequest(request);
  return request;
}

const urls = (requests) => requests.map(({ url }) => url);

test("a request is the action's if it starts with the input, or promptly and not by habit", () => {
  const watch = clicked();
  send(watch, "/during", 1005, { habitual: true });
  send(watch, "/prompt", 1100);
  send(watch, "/poll", 1100, { habitual: true });
  send(watch, "/late", 1500);
  send(watch, "/page", 1500, { resource: "Document" });
  assert.deepEqual(urls(watch.requests), ["/during", "/prompt", "/page"]);
  assert.deepEqual(urls(watch.strayRequests), ["/poll", "/late"]);
});

test("a late request is the action's if its own timer sent it, and a prompt one is not if the page's did", () => {
  const watch = clicked({}, { spans: [{ from: 1500, to: 1501 }], ownRequests: [{ from: 1020, to: 1020 }] });
  send(watch, "/poll", 1020);
  send(watch, "/debounced", 1500, { habitual: true });
  send(watch, "/unrelated", 1900);
  assert.deepEqual(urls(watch.requests), ["/debounced"]);
});

test("a request that follows the answer to the action's own is the action's too", () => {
  const watch = clicked();
  Object.assign(send(watch, "/save", 1005), { done: true, endedAt: 2000 });
  send(watch, "/refresh", 2020);
  send(watch, "/unrelated", 2200);
  assert.deepEqual(urls(watch.requests), ["/save", "/refresh"]);
  assert.deepEqual(urls(watch.inFlight), ["/refresh"]);
  assert.deepEqual(watch.answeredAt, [2000]);
});

test("an image is neither waited for nor reported, and a report holds no bookkeeping", () => {
  const watch = clicked();
  send(watch, "/logo.png", 1005, { resource: "Image" });
  send(watch, "/save", 1005, { method: "POST", status: 201, done: true });
  assert.deepEqual(watch.inFlight, []);
  assert.deepEqual(watch.report().requests, [
    { method: "POST", url: "/save", resource: "Fetch", status: 201, error: undefined, done: true },
  ]);
});

test("only the top frame's commit is a new page, and it clears an earlier error", () => {
  const watch = clicked({ loadError: "net::ERR_FAILED" });
  const load = ({ committed, loading, loadError }) => [committed, loading, loadError];
  watch.noteCommit(3);
  assert.deepEqual(load(watch.report()), [false, null, "net::ERR_FAILED"]);
  watch.noteCommit(0);
  assert.deepEqual(load(watch.report()), [true, "committed", ""]);
});

test("a box in a scaled frame is scaled and then moved", () => {
  assert.deepEqual(place([10, 20, 100, 40], { x: 300, y: 5, scale: 0.5 }), [305, 15, 50, 20]);
});

test("boxes overlap where both are, and not where they only touch", () => {
  assert.deepEqual(overlap([0, 0, 100, 50], [80, -10, 100, 30]), [80, 0, 20, 20]);
  assert.equal(overlap([0, 0, 100, 50], [100, 0, 10, 10]), null);
});
