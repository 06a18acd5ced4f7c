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

const Rhythm = loadPageScripts(["page/rhythm.js"])("Rhythm");

for (const [what, beats, now, ticks] of [
  ["one change", [30], 60, false],
  ["two changes", [100, 600], 650, false],
  ["a clock", [0, 1000, 2000], 2100, true],
  ["a clock that has stopped", [0, 1000, 2000], 3900, false],
  ["an uneven feed with a long past", [0, 100, 1000, 1050, 2020], 2050, true],
  ["an uneven series with a short past", [0, 50, 920], 950, false],
]) {
  test(`${what} ${ticks ? "ticks" : "does not tick"}`, () => assert.equal(Rhythm.ticks(beats, now), ticks));
}
