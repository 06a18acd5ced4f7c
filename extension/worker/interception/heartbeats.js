/**
 * Tells the messages that only keep a connection alive from those that may change something: by what set
 * one off, by what the same code has sent by itself before, and by whether it says anything but "ping".
 */

/** @typedef {import("./message-hook.js").Message} Message */
/** @typedef {import("./message-hook.js").Frame} Frame */

/** What is sent this soon after an input, or after an answer to one, may be its doing. */
export const AFTERMATH_MS = 3000;
/** Nothing debounces for this long, so such a timer keeps time. */
const SLOW_TIMER_MS = 5000;
/** After this long with no input, what a page sends is its own. */
const IDLE_MS = 10_000;
/** Messages closer than this are one burst, and no rhythm. */
const BEAT_MS = 20;
const MAX_HABITS = 200;
const MAX_PING = 200;
const TINY = 2;
const DAY_MS = 86_400_000;

const PING = /^(ping|pong|heartbeat|heart|beat|hb|keepalive|ka|alive|tick|noop)$/;
const ACK = /^(ack|acked|received)$/;
const ENVELOPE = new Set(
  `type t op kind event e action msg message method cmd command name topic channel jsonrpc id ref seq sequence
  n ts time timestamp at now sent data d payload params null keep`.split(/\s+/),
);
/** The pings of Engine.IO, STOMP, SignalR and MQTT, and the like, which have no words. */
const WORDLESS_TEXT = ["", "\n", " ", "2", "3", "{}", "[]", '{"type":6}\x1e'];
const WORDLESS_BYTES = ["", "\x00", "\xc0\x00", "\x02\x91\x06"];
/** A time, an id or a number: what may differ from one beat to the next. */
const VALUE = String.raw`\d{4}-\d\d-\d\dT[\d:.]{8,16}Z?|\b[0-9a-f]{8}[0-9a-f-]{0,28}\b|\d+(?:\.\d+)?`;
const MAX_VARYING_BYTES = 16;

/** Whether it holds one of `words`, and besides only numbers and an envelope. @param {string} text @param {RegExp} words */
function saysOnly(text, words) {
  if (text.length > MAX_PING) return false;
  const spaced = text.replace(new RegExp(VALUE, "g"), " ").replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  const said = spaced.toLowerCase().match(/\p{L}+/gu) ?? [];
  // The word before it may be its namespace, as in "pusher:ping".
  const isFiller = (/** @type {string} */ word, /** @type {number} */ at) =>
    words.test(word) || ENVELOPE.has(word) || words.test(said[at + 1] ?? "");
  return said.some((word) => words.test(word)) && said.every(isFiller);
}

/** @param {Frame} message */
const isWordless = ({ data, binary }) => (binary ? WORDLESS_BYTES : WORDLESS_TEXT).includes(data);

/** @param {Frame} frame */
export const isPing = (frame) =>
  isWordless(frame) || saysOnly(frame.data, PING) || (frame.binary && frame.data.length <= TINY);

/** A pong to the server's ping, or a receipt that names what has just come. @param {Frame} message @param {Frame} prompt */
function answers(message, prompt) {
  if (isPing(prompt) && isPing(message)) return true;
  const valuesIn = (/** @type {Frame} */ { data }) => data.match(new RegExp(VALUE, "g")) ?? [];
  const [named, received] = [valuesIn(message), new Set(valuesIn(prompt))];
  return saysOnly(message.data, ACK) && named.length > 0 && named.every((value) => received.has(value));
}

/** Its fixed parts at the even places, and its values at the odd. @param {Message} message */
function partsOf({ data, binary }) {
  if (!binary) return data.split(new RegExp(`(${VALUE})`));
  // The first byte says what kind of message it is.
  return data.length > MAX_VARYING_BYTES
    ? [data]
    : [data[0] ?? "", ...[...data.slice(1)].flatMap((b) => [b, ""])];
}

/** @param {string} value @param {number} at */
const isClock = (value, at) =>
  [Number(value), value.includes("T") ? Date.parse(value) : Number(value) * 1000].some(
    (time) => Math.abs(time - at) < DAY_MS,
  );

/** @param {string} text */
const literal = (text) =>
  text.replace(/[^a-zA-Z0-9]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The messages of one shape that one piece of code has sent. */
class Series {
  /** The places at which they have differed. @type {Set<number>} */
  varying = new Set();
  beats = 1;
  isHabit = false;
  /** It began with no input. */
  isOwn = false;

  /** @param {Message} first */
  constructor(first) {
    this.first = first;
    this.lastAt = first.at;
    this.parts = partsOf(first);
    for (const [at, part] of this.parts.entries())
      if (at % 2 && isClock(part, first.at)) this.varying.add(at);
  }

  /** The places at which the message says something new. @param {Message} message */
  news(message) {
    return partsOf(message).flatMap((part, at) =>
      part === this.parts[at] || this.varying.has(at) ? [] : at,
    );
  }

  get pattern() {
    const any = this.first.binary ? "[^]" : `(?:${VALUE})`;
    return `^${this.parts.map((part, at) => (this.varying.has(at) ? any : literal(part))).join("")}$`;
  }
}

/** @param {Message} message */
const keyOf = (message) =>
  JSON.stringify([message.source, message.binary, partsOf(message).filter((_, at) => at % 2 === 0)]);

/** @param {number[]} inputs @param {number} from @param {number} to */
const hasInput = (inputs, from, to) => inputs.some((at) => at >= from && at <= to);

/** One realm's. `inputs` are the times of its tab's latest inputs, and of the answers to them. */
export class Heartbeats {
  /** @type {Map<string, Series>} */
  #series = new Map();

  /** What the page may send without asking, unless it is handling an input. */
  get habits() {
    const habits = [...this.#series.values()].filter((series) => series.isHabit);
    return habits.map(({ first: { source, binary }, pattern }) => ({ source, binary, pattern }));
  }

  /**
   * `doubtful` looks like a heartbeat, but an input may have set it off. It is one if it comes again by itself.
   * @param {Message} message @param {number[]} inputs @returns {"routine" | "doubtful" | "change"}
   */
  judge(message, inputs) {
    const { data, trigger, delay = 0 } = message;
    if (trigger === "input" || !message.source) return "change";
    const series = this.#series.get(keyOf(message));
    if (series?.isHabit && !series.news(message).length) return "routine";
    // A value that has stood still and now moves is news, whatever carries it.
    if (series?.isHabit && series.beats > 1) return "change";
    const isPing = saysOnly(data, PING);
    if (trigger !== "timer" && message.prompt && answers(message, message.prompt)) return "routine";
    if (trigger === "reply" && (isPing || saysOnly(data, ACK))) return "routine";
    // One beat does not show which of its values move by themselves.
    const otherwise = series?.isOwn && series.beats === 1 ? "doubtful" : "change";
    if (trigger === "reply") return otherwise;
    const setOffAt = message.timerSetAt ?? message.at;
    const isClear = delay >= SLOW_TIMER_MS || !hasInput(inputs, setOffAt - AFTERMATH_MS, setOffAt);
    if (isPing) return isClear ? "routine" : "doubtful";
    // A fast timer may be emptying a queue of keystrokes, which look like these.
    const isPaced = delay >= SLOW_TIMER_MS || !hasInput(inputs, message.at - AFTERMATH_MS, message.at);
    return isPaced && isWordless(message) ? "routine" : otherwise;
  }

  /** Whether a doubtful message has come again by itself. @param {Message} earlier @param {Message} later @param {number[]} inputs */
  recurs(earlier, later, inputs) {
    const isApart = later.at - earlier.at >= BEAT_MS && !hasInput(inputs, earlier.at, later.at);
    if (!isApart || keyOf(earlier) !== keyOf(later)) return false;
    // A value that the input changed stays as it is, where a counter moves on.
    const [before, after] = [partsOf(earlier), partsOf(later)];
    const series = this.#series.get(keyOf(earlier));
    const news = series?.news(earlier) ?? [];
    return (
      !series ||
      before.every((part, at) => series.varying.has(at) || news.includes(at) === (part !== after[at]))
    );
  }

  /**
   * Takes note of a message that was sent, and returns whether the habits have changed.
   * @param {Message} message @param {number[]} inputs
   * @param {"routine" | "unasked" | "approved"} how Whether it was judged routine, or else needed a card.
   */
  learn(message, inputs, how) {
    if (message.trigger === "input" || !message.source) return false;
    const key = keyOf(message);
    const known = this.#series.get(key);
    const before = known?.isHabit && known.pattern;
    const isOwn =
      how === "routine" || (how === "unasked" && !hasInput(inputs, message.at - IDLE_MS, message.at));
    const news = known?.news(message) ?? [];
    if (known?.isHabit && news.length && !isOwn) return false;
    // Short of a habit, only an unbroken run counts.
    const goesOn =
      known && (known.isHabit || ((isOwn || !news.length) && !hasInput(inputs, known.first.at, message.at)));
    if (goesOn && message.at - known.lastAt < BEAT_MS) return false;
    const series = goesOn ? known : new Series(message);
    if (goesOn) {
      for (const at of news) series.varying.add(at);
      series.beats++;
      series.lastAt = message.at;
    } else series.isOwn = isOwn;
    const keepsOn = series.beats > 2 && message.at - series.first.at >= AFTERMATH_MS;
    series.isHabit ||= how === "routine" || keepsOn || (isOwn && (series.beats > 1 || !!message.repeats));
    this.#series.delete(key);
    this.#series.set(key, series);
    if (this.#series.size > MAX_HABITS) {
      const all = [...this.#series];
      this.#series.delete((all.find(([, { isHabit }]) => !isHabit) ?? all[0])[0]);
    }
    return series.isHabit && series.pattern !== before;
  }
}
