/**
 * @typedef {object} Message What a page gave a connection to send.
 * @property {number} id
 * @property {number} line Its connection, within the realm.
 * @property {string} url
 * @property {"WebSocket" | "WebRTC" | "WebTransport"} resource
 * @property {string} data The text, or a character for each byte.
 * @property {boolean} binary
 * @property {boolean} complete
 * @property {number} at
 * @property {string} source The stack of the code that sent it.
 * @property {"input" | "reply" | "timer" | "unknown"} trigger What that code was running for.
 * @property {Frame} [prompt] What the server had just sent, as the debugger saw it.
 * @property {number} [timerSetAt]
 * @property {number} [delay] The timer's.
 * @property {boolean} [repeats] The timer is an interval.
 *
 * @typedef {{data: string, binary: boolean}} Frame
 * @typedef {{source: string, binary: boolean, pattern: string}} Habit
 * @typedef {{holding: boolean, habits: Habit[], aside: number[], channel: string}} HookState
 */

/**
 * Runs in the page's own world, since the debugger cannot pause a message, and so must not use this
 * module's scope. A held message leaves only on the worker's word, so losing the worker sends nothing.
 * It stays out of the page's reach: no function that the page could replace is ever given one.
 * @param {(message: object) => void} report @param {string} _secret @param {unknown} _constants
 * @param {import("./realms.js").Shared} shared
 */
export function hookMessages(report, _secret, _constants, shared) {
  const [MAX_SHOWN, MAX_SAMPLE, MAX_SOURCE, CHUNK] = [1 << 20, 256, 1500, 8192];
  const EDITING = /^(submit|reset|change|input|paste|cut|toggle)$/;
  const scope = /** @type {any} */ (globalThis);
  const { apply, getOwnPropertyDescriptor } = Reflect;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: The page may replace the globals later.
  const { Blob, BroadcastChannel, Error, RegExp, Uint8Array, WritableStream } = scope;
  const [{ now }, { fromCharCode }, { isView }, { keys }] = [Date, String, ArrayBuffer, Object];
  const { addEventListener } = EventTarget.prototype;
  /** @param {any} owner @param {string} name @returns {any} */
  const getterOf = (owner, name) => getOwnPropertyDescriptor(owner, name)?.get;
  const currentEvent = getterOf(scope, "event");
  const [bufferSize, blobSize] = [
    getterOf(ArrayBuffer.prototype, "byteLength"),
    getterOf(Blob.prototype, "size"),
  ];
  const { slice: sliceBlob, arrayBuffer: readBlob } = Blob.prototype;

  /**
   * @typedef {object} Line
   * @property {number} id
   * @property {number} waiting How many held messages a new one must not overtake.
   * @property {(() => void) | null} closing
   * @property {Promise<unknown> | null} reading The last Blob that is being read for its report.
   * @typedef {{line: Line, at: number, isAside: boolean, send: () => boolean}} Held
   */
  /** @type {Record<string, Held>} */
  const held = Object.create(null);
  const known = new WeakMap();
  const [lineFor, keepLine] = [known.get.bind(known), known.set.bind(known)];
  /** @type {{source: string, binary: boolean, pattern: RegExp}[]} */
  let habits = [];
  /** @type {BroadcastChannel | null} */
  let listener = null;
  // Doubt means holding, until the worker has said otherwise.
  let [holding, holdingSince, channel, lastId] = [true, 0, "", 0];

  const wrap = /** @type {import("./realms.js").Wrap} */ (shared.wrap);

  /** Works on an object from another frame too. @param {Function} getter @param {unknown} value */
  function isKind(getter, value) {
    try {
      return apply(getter, value, []) >= 0;
    } catch {
      return false;
    }
  }

  /** @param {any} data An ArrayBuffer or a view. */
  function copyOf(data) {
    const [buffer, start] = isView(data) ? [data.buffer, data.byteOffset] : [data, 0];
    let text = "";
    for (let at = 0, size = data.byteLength; at < size; at += CHUNK)
      text += apply(fromCharCode, null, new Uint8Array(buffer, start + at, Math.min(size - at, CHUNK)));
    return text;
  }

  /** @param {string} text */
  function bytesOf(text) {
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  }

  /** @param {object} connection @returns {Line} */
  function lineOf(connection) {
    if (lineFor(connection)) return lineFor(connection);
    /** @type {Line} */
    const line = { id: ++lastId, waiting: 0, closing: null, reading: null };
    keepLine(connection, line);
    return line;
  }

  /** @param {object} connection */
  function triggerOf(connection) {
    // A worker has no `event` to tell what is being handled.
    const event = currentEvent && apply(currentEvent, scope, []);
    if (event?.type === "message" && event.target === connection) return { trigger: "reply" };
    if (event && (event instanceof UIEvent || EDITING.test(event.type))) return { trigger: "input" };
    return shared.timer ? { trigger: "timer", ...shared.timer } : { trigger: "unknown" };
  }

  /** @param {Held} message */
  function setAside(message) {
    if (!message.isAside) message.line.waiting--;
    message.isAside = true;
  }

  /** Returns whether it was sent. @param {number | string} id @param {boolean} send */
  function conclude(id, send) {
    const message = held[id];
    if (!message) return false;
    delete held[id];
    setAside(message);
    const isSent = send && message.send();
    if (!message.line.waiting) message.line.closing?.();
    return isSent;
  }

  /** With the debugger gone, this is how the hook hears that the tab is the person's again, and since when. */
  function listen() {
    if (listener || !channel || !holding) return;
    listener = new BroadcastChannel(channel);
    /** @param {MessageEvent} event */
    function giveUp({ isTrusted, data: since }) {
      // One that was delayed may find the tab attached again.
      if (!isTrusted || since < holdingSince) return;
      holding = false;
      for (const id of keys(held)) conclude(id, held[id].at >= since);
    }
    apply(addEventListener, listener, ["message", giveUp]);
  }

  /**
   * Sends a message now, or holds it.
   * @param {object} connection @param {Pick<Message, "url" | "resource">} address @param {any} given
   * @param {(data: unknown) => boolean} send Returns false if the connection has closed.
   */
  function submit(connection, address, given, send) {
    const line = lineOf(connection);
    const noteSent = shared.prepareSend?.(connection);
    listen();
    const isText = typeof given === "string";
    const isBlob = !isText && isKind(blobSize, given);
    const isBytes = !isText && (isView(given) || isKind(bufferSize, given));
    const mayHold = holding || line.waiting > 0;
    const isSkipped = isBlob || (isBytes && !mayHold && given.byteLength > MAX_SAMPLE);
    const data = isSkipped ? "" : isBytes ? copyOf(given) : `${given}`;
    const [binary, isSample] = [isBlob || isBytes, !isSkipped && data.length <= MAX_SAMPLE];
    const source = isSample ? `${new Error().stack}`.slice(0, MAX_SOURCE) : "";
    const origin = { ...address, ...triggerOf(connection), line: line.id, at: now(), binary, source };
    const isHabit = () =>
      habits.some((habit) => habit.source === source && habit.binary === binary && habit.pattern.test(data));
    /** @param {unknown} payload @param {object} [sample] */
    function transmit(payload, sample) {
      // Ahead of the frame itself, so that the worker knows it for one that came this way.
      report({ kind: "sent", resource: address.resource, sample });
      const isSent = send(payload);
      // Only now, since the page could reach it there.
      if (isSent) noteSent?.(payload);
      return isSent;
    }
    if (!mayHold || (isSample && origin.trigger !== "input" && isHabit()))
      return void transmit(binary ? given : data, isSample ? { ...origin, data } : undefined);

    const id = ++lastId;
    const sendLater = () => transmit(isBlob ? given : isBytes ? bytesOf(data) : data);
    held[id] = { line, at: origin.at, isAside: false, send: sendLater };
    line.waiting++;
    const size = isBlob ? apply(blobSize, given, []) : data.length;
    /** @param {string} shown */
    const tell = (shown, complete = size <= MAX_SHOWN) =>
      report({ kind: "held", ...origin, id, data: shown.slice(0, MAX_SHOWN), complete });
    if (!isBlob && !line.reading) return tell(data);
    const reading = (async () => {
      await line.reading;
      try {
        tell(isBlob ? copyOf(await apply(readBlob, apply(sliceBlob, given, [0, MAX_SHOWN]), [])) : data);
      } catch {
        tell("", false);
      }
    })().then(() => {
      if (line.reading === reading) line.reading = null;
    });
    line.reading = reading;
  }

  /** @param {any} prototype @param {Message["resource"]} resource @param {unknown} open @param {unknown} closing */
  function hookSend(prototype, resource, open, closing) {
    if (!prototype) return;
    const [state, url] = [getterOf(prototype, "readyState"), getterOf(prototype, "url")];
    const isOpen = (/** @type {object} */ connection) => apply(state, connection, []) === open;
    wrap(prototype, "send", (native, self, args) => {
      if (!args.length || !isOpen(self)) return apply(native, self, args);
      if (lineOf(self).closing) return;
      submit(self, { resource, url: url ? apply(url, self, []) : `${origin}/` }, args[0], (data) => {
        if (isOpen(self)) apply(native, self, [data]);
        return isOpen(self);
      });
    });
    wrap(prototype, "close", (native, self, args) => {
      const line = lineFor(self);
      if (!line?.waiting) return apply(native, self, args);
      line.closing ??= () => apply(native, self, args);
    });
    wrap(prototype, "readyState", (native, self) =>
      lineFor(self)?.closing && isOpen(self) ? closing : apply(native, self, []),
    );
  }

  const guarded = new WeakMap();
  /** A stream in front of a connection's own. @param {WritableStream} stream @param {Pick<Message, "url" | "resource">} address */
  function guard(stream, address) {
    if (guarded.has(stream)) return guarded.get(stream);
    const [writer, line] = [stream.getWriter(), lineOf(stream)];
    let isOpen = true;
    /** @type {Promise<unknown> | undefined} */
    let writing;
    /** @param {unknown} data */
    function send(data) {
      if (isOpen) writing = writer.write(data).catch(() => {});
      return isOpen;
    }
    const front = new WritableStream({
      start(/** @type {WritableStreamDefaultController} */ controller) {
        writer.closed
          .catch((error) => controller.error(error))
          .then(() => {
            isOpen = false;
          });
      },
      write(/** @type {unknown} */ data) {
        submit(stream, address, data, send);
        return writing;
      },
      close: () =>
        new Promise((resolve) => {
          line.closing = () => resolve(writer.close());
          if (!line.waiting) line.closing();
        }),
      abort: (/** @type {unknown} */ reason) => writer.abort(reason),
    });
    guarded.set(stream, front);
    return front;
  }

  hookSend(scope.WebSocket?.prototype, "WebSocket", 1, 2);
  hookSend(scope.RTCDataChannel?.prototype, "WebRTC", "open", "closing");

  const openings = new WeakMap();
  wrap(scope.WebSocketStream?.prototype, "opened", (native, self) => {
    /** @param {{writable: WritableStream}} opened */
    function guardOpened(opened) {
      keepLine(self, lineOf(opened.writable));
      return { ...opened, writable: guard(opened.writable, { resource: "WebSocket", url: self.url }) };
    }
    if (!openings.has(self))
      openings.set(self, /** @type {any} */ (apply(native, self, [])).then(guardOpened));
    return openings.get(self);
  });
  wrap(scope.WebSocketStream?.prototype, "close", (native, self, args) => {
    const line = lineFor(self);
    if (!line?.waiting) return apply(native, self, args);
    line.closing ??= () => apply(native, self, args);
  });

  /** A stream does not say which server it leads to. @param {any} stream */
  const guardTransport = (stream) => guard(stream, { resource: "WebTransport", url: `${origin}/` });
  for (const owner of [scope.WebTransportDatagramDuplexStream, scope.WebTransportBidirectionalStream])
    for (const name of ["writable", "createWritable"])
      wrap(owner?.prototype, name, (native, self, args) => guardTransport(apply(native, self, args)));
  wrap(scope.WebTransport?.prototype, "createUnidirectionalStream", async (native, self, args) =>
    guardTransport(await apply(native, self, args)),
  );

  function dropAll() {
    for (const id of keys(held)) conclude(id, false);
  }

  return {
    /** The cards of what waits went with the last debugger session. */
    metAgain: dropAll,
    holds: (/** @type {number} */ id) => id in held,
    end() {
      holding = false;
      dropAll();
    },
    /** @param {HookState} state */
    configure(state) {
      if (state.holding && !holding) holdingSince = now();
      ({ holding, channel } = state);
      habits = state.habits.map((habit) => ({ ...habit, pattern: new RegExp(habit.pattern) }));
      for (const id of state.aside) if (held[id]) setAside(held[id]);
      if (!holding && !keys(held).length) {
        listener?.close();
        listener = null;
      } else if (scope.document || lastId) listen();
    },
    /** Returns how many were sent. @param {{ids: number[], send: boolean}} decision */
    decide({ ids, send }) {
      let sent = 0;
      for (let at = 0; at < ids.length; at++) if (conclude(ids[at], send)) sent++;
      return sent;
    },
  };
}
