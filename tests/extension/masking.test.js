/** The extension's masking. tests/secrets/test_masking.py runs the same vectors against the bridge's. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import {
  isDistinct,
  Masker,
  maskBody,
  maskElements,
  maskMessage,
} from "../../extension/worker/secrets/masking.js";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const vectors = JSON.parse(read("../secrets/vectors.json"));
const typed = (value) => (value ? [{ value, kind: "typed", tab: 7 }] : []);

/** As the link does it, which skips a message in which it sees nothing to mask. */
function masked(secret, message) {
  const masker = new Masker(typed(secret), JSON.stringify(message));
  return masker.idle ? message : maskMessage(masker, message, "");
}

test("which names make a field secret", () => {
  const scripts = ["secret-table", "secrets"].map((name) => read(`../../extension/page/${name}.js`));
  const isSecretName = runInNewContext(`${scripts.join("\n")}; Secrets.isSecretName`);
  for (const [places, names] of Object.entries(vectors.names))
    for (const name of names) assert.equal(isSecretName(name), places.includes("field"), name);
});

test("which values are distinct", () => {
  const { yes, no } = vectors.distinct;
  assert.deepEqual([...yes, ...no].filter(isDistinct), yes);
});

for (const { secret, text, masked: expected = text } of vectors.texts)
  test(`text: ${text}`, () => assert.deepEqual(masked(secret, { text }), { text: expected }));

for (const { secret, value, masked: expected } of vectors.json)
  test(`a script's result and a held body: ${JSON.stringify(value)}`, () => {
    assert.deepEqual(masked(secret, { value }), { value: expected });
    const body = maskBody(typed(secret), Buffer.from(JSON.stringify(value)).toString("base64"));
    assert.deepEqual(JSON.parse(Buffer.from(body, "base64").toString()), expected);
  });

test("an attribute's name is the page's choice too", () => {
  const record = (number) => [1, "p", "", "", 0, [], { id: number, [`data-${number}`]: "" }, null];
  const { elements } = maskElements([], JSON.stringify([record("4111111111111111")]));
  assert.deepEqual(JSON.parse(elements), [record("••••")]);
});
