/** The page's classic scripts: that they load in the worker's order, and how they judge a rhythm. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { PAGE_SCRIPTS } from "../../extension/worker/pages/content-scripts.js";
import { loadPageScripts } from "./support.js";

test("every page script is injected, after those that it needs as it loads", () => {
  const files = readdirSync(new URL("../../extension/page", import.meta.url));
  const scripts = files.filter((name) => name.endsWith(".js")).map((name) => `page/${name}`);
  assert.deepEqual([...PAGE_SCRIPTS, "page/checkpoint.js"].toSorted(), scripts.toSorted());

  const listening = [];
  const event = (name) => ({ addListener: () => listening.push(name) });
  loadPageScripts(PAGE_SCRIPTS, {
    chrome: { dom: {}, runtime: { onConnect: event("port"), onMessage: event("all") } },
  });
  assert.deepEqual(listening, ["port", "all"]);
});

const Rhythm = loadPageScripts(["page/causes.js"])("Rhythm");
const WATCHED = { watched: 10_000, explained: true };

for (const [what, beats, situation, verdict] of [
  ["one change in a page that was long still", [30], { now: 60, ...WATCHED }, "once"],
  ["one change in a page that has hardly been watched", [30], { now: 60, watched: 100 }, "unsure"],
  ["the same, when no second change has come", [30], { now: 1300, watched: 100 }, "once"],
  ["a clock from before the input", [-1900, -900, 100], { now: 200, ...WATCHED }, "ticking"],
  ["a clock that has stopped", [-1900, -900, 100], { now: 2000, ...WATCHED }, "once"],
  ["a steady series that the input began", [50, 150, 250], { now: 300, ...WATCHED }, "once"],
  ["an uneven feed with a long past", [-2000, -1900, -1000, -950, 20], { now: 50, ...WATCHED }, "ticking"],
  ["an uneven series with a short past", [-900, -850, 20], { now: 50, ...WATCHED }, "unsure"],
  ["two changes that nothing explains", [100, 600], { now: 650, watched: 0, explained: false }, "ticking"],
  ["two changes after a request", [100, 600], { now: 650, watched: 0, explained: true }, "unsure"],
]) {
  test(`${what} is ${verdict}`, () => assert.equal(Rhythm.of(beats, situation), verdict));
}
