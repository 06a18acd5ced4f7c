import assert from "node:assert/strict";
import { test } from "node:test";
import { numberWrite, serialOf } from "../../extension/worker/secrets/serials.js";

const part = (value) => `--b\r\nContent-Disposition: form-data; name="word"\r\n\r\n${value}\r\n--b--\r\n`;
const ENCODINGS = [
  (value) => String(new URLSearchParams({ word: value })),
  (value) => JSON.stringify({ user: { word: value } }),
  (value) => `42${JSON.stringify(["login", { word: value }])}`,
  (value) => String(new URLSearchParams({ data: JSON.stringify({ word: value }) })),
  (value) => `word=${value}\r\n`,
  part,
];

test("a masked value has one serial in every encoding, and another value has none", () => {
  const serial = serialOf("one & two");
  const write = (text) => ({ url: "https://example.org/", body: Buffer.from(text).toString("base64") });
  for (const encode of ENCODINGS) {
    const numbered = (value) => numberWrite(write(encode(value)), write(encode("••••")));
    assert.deepEqual(numbered("one & two"), [{ name: "word", serial, isLegible: false }]);
    assert.deepEqual(numbered("one & six"), [{ name: "word", serial: 0, isLegible: false }]);
  }
});
