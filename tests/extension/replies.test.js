/** Which messages on a socket are replies to what an action sent. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { followReplies } from "../../extension/worker/input/replies.js";

/** A socket on which `hears` gives the action that a message answers, or 0. */
function connect({ mock: { timers } }) {
  timers.enable({ apis: ["Date"], now: 1e6 });
  const [replies, socket] = [followReplies(null, null, null, {}), {}];
  return {
    after: (ms) => timers.tick(ms),
    says: (data, action = 0) => replies.ask(socket, data, { action }, true),
    hears: (data, isActing = true) => replies.hear(socket, data, isActing)?.action ?? 0,
  };
}

test("heartbeats between a message and its late reply neither answer it nor disown the reply", (t) => {
  const { after, says, hears } = connect(t);
  assert.equal(hears('{"type":"welcome"}', false), 0);
  says('{"type":"save"}', 7);
  for (let beat = 0; beat < 3; beat++) {
    after(5000);
    says('{"type":"ping"}');
    assert.equal(hears('{"type":"pong"}'), 0);
  }
  assert.equal(hears('{"type":"saved"}', false), 7);
  after(61_000);
  assert.equal(hears('{"type":"notice"}', false), 0);
});

test("what the server keeps pushing is no reply, unless it quotes the message", (t) => {
  const { after, says, hears } = connect(t);
  for (const text of ["Hello", "Anyone?"]) {
    hears(`{"room":"lobby","text":"${text}"}`, false);
    after(400);
  }
  says('{"room":"lobby","text":"Here I am"}', 7);
  assert.equal(hears('{"room":"lobby","text":"Bye"}'), 0);
  assert.equal(hears('{"room":"lobby","text":"Here I am"}'), 7);
  assert.equal(hears('{"error":"Slow down"}'), 7);
});

test("one push out of the blue marks its kind, and the answer to a greeting does not", (t) => {
  const { after, says, hears } = connect(t);
  says("subscribe");
  hears('{"items":[]}', false);
  after(15_000);
  hears('{"tip":"Save often"}', false);
  after(14_900);
  says("add", 7);
  assert.deepEqual([hears('{"tip":"Undo works"}'), hears('{"items":[1]}')], [0, 7]);
});

test("replies of one kind stay replies, action after action, also in bytes", (t) => {
  const { after, says, hears } = connect(t);
  const bytes = (text) => new TextEncoder().encode(text).buffer;
  for (const action of [1, 2, 3, 4]) {
    says(bytes("\x01run"), action);
    for (const isActing of [true, true, true]) {
      after(300);
      assert.equal(hears(bytes("\x02output"), isActing), action);
    }
  }
});

test("a kind that came twice as the page loaded is soon a reply again, however often it is asked for", (t) => {
  const { after, says, hears } = connect(t);
  for (const pause of [0, 1000]) {
    after(pause);
    hears('{"part":1}', false);
  }
  const answered = [3000, 8000, 8000].map((pause, action) => {
    after(pause);
    says("run", action + 1);
    return hears('{"part":2}');
  });
  assert.deepEqual(answered, [0, 2, 3]);
});
