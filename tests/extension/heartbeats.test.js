/** Which of a page's messages pass as heartbeats, and how the others are shown. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { messagesOf } from "../../extension/worker/interception/bodies.js";
import { Heartbeats } from "../../extension/worker/interception/heartbeats.js";

const NOW = 1_800_000_000_000;
const CLICKED = [NOW - 100];
const message = (data, more) => ({
  data,
  binary: false,
  source: "beat",
  trigger: "unknown",
  at: NOW,
  ...more,
});
const SLOW_TIMER = { trigger: "timer", timerSetAt: NOW - 25_000, delay: 25_000 };
const DEBOUNCE = { trigger: "timer", timerSetAt: NOW - 90, delay: 90 };
const replyTo = (data) => ({ prompt: { data, binary: false } });

/** One that has seen these go, a second apart and before any input. */
function having(...sent) {
  const heartbeats = new Heartbeats();
  for (const [index, data] of sent.entries())
    heartbeats.learn(message(data, { at: NOW - 9000 + index * 1000 }), [], "unasked");
  return heartbeats;
}

test("a ping passes the first time, whatever its protocol, unless an input may have sent it", () => {
  const worded = [
    "ping",
    '{"type":"keepAlive","ts":1800000000000}',
    '[null,"17","phoenix","heartbeat",{}]',
    '{"event":"pusher:ping","data":{}}',
  ];
  const judge = (data, more) => new Heartbeats().judge(message(data, more), CLICKED);
  for (const data of [...worded, "2", "\n", '{"type":6}\x1e']) {
    assert.equal(judge(data, SLOW_TIMER), "routine", data);
    assert.equal(judge(data, { trigger: "input" }), "change", data);
    for (const more of [DEBOUNCE, {}]) assert.notEqual(judge(data, more), "routine", data);
  }
  assert.equal(judge("\xc0\x00", { ...SLOW_TIMER, binary: true }), "routine");
  for (const data of ['{"type":"ping","user":"bob"}', '{"type":"heartbeat","delete":7}', "x", '{"id":7}'])
    assert.equal(judge(data, SLOW_TIMER), "change", data);
});

test("an answer passes if it is a pong, or a receipt for what has just come", () => {
  const judge = (data, prompt) => new Heartbeats().judge(message(data, replyTo(prompt)), CLICKED);
  assert.equal(judge("3", "2"), "routine");
  assert.equal(judge('{"ack":41}', '{"seq":41,"price":3}'), "routine");
  assert.equal(judge('{"ack":7}', '{"seq":41,"price":3}'), "change");
  assert.equal(judge("3", "some output"), "change");
  assert.equal(judge('{"delete":7}', "ping"), "change");
});

test("a habit covers only the same code, and only the values that have moved by themselves", () => {
  const heartbeats = having('{"seq":1,"count":0}', '{"seq":2,"count":0}');
  const [{ pattern }] = heartbeats.habits;
  for (const [data, passes] of [
    ['{"seq":30,"count":0}', true],
    ['{"seq":30,"count":1}', false],
    ['{"seq":30,"count":0,"delete":7}', false],
    ['{"seq":"all","count":0}', false],
  ]) {
    assert.equal(heartbeats.judge(message(data), CLICKED), passes ? "routine" : "change", data);
    assert.equal(new RegExp(pattern).test(data), passes, data);
  }
  for (const more of [{ source: "onclick" }, { trigger: "input" }])
    assert.equal(heartbeats.judge(message('{"seq":3,"count":0}', more), CLICKED), "change");
  assert.deepEqual(having("next").habits, []);
});

test("what follows inputs becomes a habit only if it goes on unchanged with none", () => {
  const habitsAfter = (dataAt, inputs) => {
    const heartbeats = new Heartbeats();
    for (const beat of [1, 2, 3, 4])
      heartbeats.learn(message(dataAt(beat), { at: NOW + beat * 2000 }), inputs, "approved");
    return heartbeats.habits.length;
  };
  assert.equal(
    habitsAfter(() => '{"op":1}', CLICKED),
    1,
  );
  assert.equal(
    habitsAfter((beat) => `{"delete":${beat}}`, CLICKED),
    0,
  );
  assert.equal(
    habitsAfter(
      () => "increment",
      [1, 2, 3, 4].map((beat) => NOW + beat * 2000 - 300),
    ),
    0,
  );
});

test("a doubtful ping is cleared by its like, but not by one that another input may have sent", () => {
  const [first, second] = [message("ping"), message("ping", { at: NOW + 500 })];
  assert.equal(new Heartbeats().recurs(first, second, CLICKED), true);
  assert.equal(new Heartbeats().recurs(first, second, [NOW + 400]), false);
  assert.equal(new Heartbeats().recurs(first, message("ping", { at: NOW + 1 }), CLICKED), false);
});

test("after a single beat, a value must move again by itself to count as a counter", () => {
  const heartbeats = having('{"beats":1,"count":0}');
  const clears = (second, third) => {
    assert.equal(heartbeats.judge(message(second), CLICKED), "doubtful");
    return heartbeats.recurs(message(second), message(third, { at: NOW + 500 }), CLICKED);
  };
  assert.equal(clears('{"beats":2,"count":0}', '{"beats":3,"count":0}'), true);
  assert.equal(clears('{"beats":2,"count":1}', '{"beats":3,"count":1}'), false);
  assert.equal(clears('{"beats":2,"count":0}', '{"beats":3,"count":1}'), false);
});

test("only keys are joined into one message", () => {
  const shown = (...sent) =>
    messagesOf(sent.map((data) => ({ data, binary: false, complete: true }))).messages.map(
      ({ data, count }) => [atob(data), count],
    );
  assert.deepEqual(shown('["in","l"]', '["in","l"]', '["in","\\r"]', '["size",80]'), [
    ['["in","ll\\r"]', 3],
    ['["size",80]', 1],
  ]);
  assert.deepEqual(shown("l", "s"), [["ls", 2]]);
  assert.equal(shown('{"delete":1}', '{"delete":2}').length, 2);
  assert.equal(shown('["a","x"]', '["b","y"]').length, 2);
});
