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

test("a code that is sent box by box, and a form's values", () => {
  const secrets = [...typed("4829"), { value: "4", name: "d1", kind: "typed", tab: 7 }];
  const sent = (text) => Buffer.from(maskBody(secrets, btoa(text)), "base64").toString();
  assert.equal(
    sent('{"d1":4,"n":4,"all":["4","8","2","9"]}'),
    '{"d1":"••••","n":4,"all":["••••","••••","••••","••••"]}',
  );
  assert.equal(sent('name="d1"\r\n\r\n4\r\n'), 'name="d1"\r\n\r\n••••\r\n');
  assert.deepEqual(
    Object.fromEntries(new URLSearchParams(sent("d1=4&code=AB12CD34&to=%2Fa%3Ftoken%3DAB12CD34+ok"))),
    {
      d1: "••••",
      code: "AB12CD34",
      to: "/a?token=•••• ok",
    },
  );
});

test("a password in base64", () => {
  assert.equal(masked("hunter2-xyz9", { text: btoa("hunter2-xyz9") }).text, "••••");
  for (const user of ["a", "ab", "abc"])
    assert.match(masked("hunter2-xyz9", { text: btoa(`${user}:hunter2-xyz9`) }).text, /^.{0,8}••••.{0,4}$/);
});

test("an attribute's name is the page's choice too", () => {
  const record = (number) => [1, "p", "", "", 0, [], { id: number, [`data-${number}`]: "" }, null];
  const { elements } = maskElements([], JSON.stringify([record("4111111111111111")]));
  assert.deepEqual(JSON.parse(elements), [record("••••")]);
});
