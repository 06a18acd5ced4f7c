/**
 * Runs in the page's own world, and so must not use this module's scope. Tells a reply to what an action sent
 * on a socket, or to a worker, from a heartbeat and from what the other end sends by itself.
 * @param {unknown} _report @param {unknown} _secret @param {unknown} _constants
 * @param {Pick<import("../interception/realms.js").Shared, "replies">} shared
 */
export function followReplies(_report, _secret, _constants, shared) {
  /** After this long with no reply, nothing is one. */
  const ASK_MS = 60_000;
  /** What comes this soon after either end has said something may follow from that. */
  const PROMPTED_MS = 3000;
  /** Messages closer than this are one burst, and no rhythm. */
  const BURST_MS = 150;
  const [MAX_READ, MAX_PING, KEPT_KINDS, KEPT_TEXTS, KEPT_TALKS] = [2000, 80, 200, 5, 20];
  const HEARTBEAT = /^[23]?$|\b(p[io]ng|heartbeat|keep-?alive)\b/i;
  const KEY = /"(?:type|kind|event|op|action|topic|method|channel|msg_type)": ?"[^"]*"|"\w+":/g;
  const VALUE = /"id": ?\d+|(?<=: ?)"[^"]{4,}"/g;
  const [{ now }, { fromCharCode }] = [Date, String];

  /**
   * @typedef {object} Kind Messages of one shape.
   * @property {number} at When the last came.
   * @property {number} gap Between the last two bursts.
   * @property {number} pushedUntil Till when another is taken for a push.
   *
   * @typedef {object} Conversation
   * @property {Map<string, Kind>} kinds
   * @property {string[]} texts The last that came.
   * @property {number} spokeAt When the page last sent more than a heartbeat, or was first seen to listen.
   * @property {number} [heardAt]
   * @property {Talk & {cause: Cause, values: string[]}} [ask] What an action last sent.
   */
  /** @type {WeakMap<object, Conversation>} */
  const conversations = new WeakMap();
  /** @type {NonNullable<Conversation["ask"]>[]} */
  let asks = [];

  /** The start of a message, or the keys of an object. @param {any} data */
  function textOf(data) {
    if (typeof data !== "object" || !data) return `${data}`.slice(0, MAX_READ);
    const bytes = data instanceof ArrayBuffer ? new Uint8Array(data) : data;
    if (bytes instanceof Uint8Array) return fromCharCode(...bytes.subarray(0, MAX_READ));
    if (data instanceof Blob) return "blob";
    const keys = Array.isArray(data) || ArrayBuffer.isView(data) ? ["list"] : Object.keys(data).slice(0, 20);
    /** Reading it plainly might run a getter. @param {string} key */
    const own = (key) => Object.getOwnPropertyDescriptor(data, key)?.value;
    return keys.map((key) => `"${key}":"${typeof own(key) === "string" ? own(key) : ""}"`).join();
  }

  /** @param {string} text */
  const shapeOf = (text) =>
    [...new Set(text.match(KEY) ?? text.match(/\b(?![a-f]+\b)[a-z]+\b/gi)?.slice(0, 1))]
      .slice(0, 8)
      .join()
      .replace(/\d+/g, "");

  /** @param {string} text */
  const isHeartbeat = (text) => text.length <= MAX_PING && HEARTBEAT.test(text);

  /** @param {object} connection */
  function conversationOn(connection) {
    /** @type {Conversation} */
    const conversation = conversations.get(connection) ?? { kinds: new Map(), texts: [], spokeAt: now() };
    conversations.set(connection, conversation);
    return conversation;
  }

  /**
   * Whether messages like this one keep coming unasked. What comes during an action teaches nothing.
   * @param {Conversation} conversation @param {string} text @param {boolean} isActing
   */
  function isPush(conversation, text, isActing) {
    const { kinds, spokeAt, heardAt = 0, ask } = conversation;
    const shape = shapeOf(text);
    const kind = kinds.get(shape) ?? { at: 0, gap: 0, pushedUntil: 0 };
    const wasPushed = now() < kind.pushedUntil;
    const isAsked = !!ask && now() < ask.at + ASK_MS;
    const repeats = kind.at > (isAsked ? ask.at : 0) && now() > kind.at + BURST_MS;
    // Or else replies that were once taken for pushes would keep their kind marked for good.
    const mayBeReply = isActing && isAsked;
    if (repeats && !mayBeReply) kind.gap = Math.max(now() - kind.at, kind.gap / 2);
    if (kind.gap && (wasPushed || (repeats && !mayBeReply))) kind.pushedUntil = now() + kind.gap * 3 + 1000;
    else if (!isAsked && now() > Math.max(spokeAt, heardAt) + PROMPTED_MS) kind.pushedUntil = now() + ASK_MS;
    conversation.heardAt = now();
    if (!kind.at || now() > kind.at + BURST_MS) kind.at = now();
    kinds.delete(shape);
    kinds.set(shape, kind);
    if (kinds.size > KEPT_KINDS) kinds.delete(kinds.keys().next().value ?? "");
    return now() < kind.pushedUntil;
  }

  const replies = {
    /** @param {object} connection @param {unknown} data @param {Cause} cause @param {boolean} isSocket */
    ask(connection, data, cause, isSocket) {
      const [conversation, text] = [conversationOn(connection), textOf(data)];
      if (!cause.action && isHeartbeat(text)) return;
      const { ask: earlier, texts } = conversation;
      conversation.spokeAt = now();
      if (!cause.action) return;
      const isSame = earlier?.cause.action === cause.action;
      // The name of a session or a room is in every message.
      const fresh = (text.match(VALUE) ?? []).filter(
        (value) => !texts.some((heard) => heard.includes(value)),
      );
      const values = [...fresh, ...(isSame ? earlier.values : [])].slice(0, KEPT_KINDS);
      const isMute = !!earlier && (isSame ? earlier.isMute : !earlier.repliedAt);
      const { repliedAt = 0, latency = 0 } = isSame ? earlier : {};
      conversation.ask = { cause, values, at: now(), repliedAt, latency, isSocket, isMute };
      asks = [...asks.filter((ask) => ask !== earlier).slice(-KEPT_TALKS), conversation.ask];
    },

    /** The cause of a reply, and nothing for any other message. @param {object} connection @param {unknown} data @param {boolean} isActing */
    hear(connection, data, isActing) {
      const [conversation, text] = [conversationOn(connection), textOf(data)];
      const { ask } = conversation;
      const isOpen = !!ask && now() < Math.max(ask.at, ask.repliedAt) + ASK_MS;
      const quotes = isOpen && ask.values.some((value) => text.includes(value));
      if (!quotes) conversation.texts = [text, ...conversation.texts.slice(0, KEPT_TEXTS)];
      if (!quotes && (isPush(conversation, text, isActing) || isHeartbeat(text))) return undefined;
      if (!isOpen) return undefined;
      ask.latency ||= now() - ask.at;
      ask.repliedAt = now();
      return quotes ? ask.cause : { ...ask.cause, isGuess: true };
    },

    /** For a sender that is never seen to be asked. @param {object} sender @param {unknown} data @param {boolean} isActing */
    isPush(sender, data, isActing) {
      const conversation = Object.assign(conversationOn(sender), { spokeAt: now() });
      const { pushedUntil = 0 } = conversation.kinds.get(shapeOf(textOf(data))) ?? {};
      return isActing ? now() < pushedUntil : isPush(conversation, textOf(data), false);
    },

    /** @param {number} action @returns {Talk[]} */
    talksOf: (action) =>
      asks.filter(({ cause }) => cause.action === action).map(({ cause, values, ...talk }) => talk),
  };
  shared.replies = replies;
  return replies;
}
