/** The worker must pick out every GET that the bridge would take for a change. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { mayChange, patternsFor } from "../../extension/worker/interception/gets.js";

const { changes } = JSON.parse(
  readFileSync(new URL("../policy/files/addresses.json", import.meta.url), "utf8"),
);
const SITE = "https://example.org";
const tab = { touchedAt: 0 };

const isPicked = (path) =>
  mayChange(tab, { resourceType: "XHR", request: { method: "GET", url: SITE + path, headers: {} } }, true);

const globs = patternsFor(tab, true).flatMap(({ urlPattern }) => urlPattern?.replace(/[*\\]/g, "") ?? []);
const isPaused = (path) => globs.some((part) => (SITE + path).includes(part));

test("an address that gives an order goes to the bridge, from any kind of element", () => {
  assert.deepEqual(
    changes.filter((path) => !isPicked(path) || !isPaused(path)),
    [],
  );
});

test("searches, paging and files go on at once", () => {
  const reads = ["/items?start=20", "/search?q=delete", "/static/delete.png?v=3", "/models/7/delta"];
  assert.deepEqual(reads.filter(isPicked), []);
});

test("Chrome does not even pause an ordinary asset", () => {
  assert.deepEqual(["/assets/app.js?v=3", "/static/img/logo.png", "/css/site.css"].filter(isPaused), []);
});
