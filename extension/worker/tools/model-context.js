/**
 * Runs in the page's own world, since a polyfill exists nowhere else, and so must not use this module's
 * scope. It answers page/tools.js through events. A page can forge the answers, but they speak only of
 * that page's own tools.
 * @param {string} channel The type of those events.
 */
export function serveModelContext(channel) {
  const [POLL_MS, SETTLE_MS, SETTLE_ROUNDS, PATIENCE_MS] = [250, 40, 15, 1500];
  const [MAX_TOOLS, MAX_NAME, MAX_TEXT, MAX_RESULT] = [500, 200, 4000, 100_000];
  const [MAX_DECLARATION, MAX_DECLARATIONS] = [50_000, 400_000];
  const PROBE = "tabwarden_probe";
  const { parse, stringify } = JSON;
  const { now } = Date;
  // Pages declare global functions with these names.
  const { addEventListener, dispatchEvent } = EventTarget.prototype;

  /** @typedef {{location: "document" | "navigator", context: any, api: any, native: boolean, events: boolean}} Source */
  /** @type {WeakMap<object, Pick<Protocol.Mechanism, "input" | "cancellation">>} */
  const probed = new WeakMap();
  let watching = new AbortController();
  let running = new AbortController();
  /** @type {Set<object>} */
  const watched = new Set();
  /** @type {Promise<unknown>} */
  let reading = Promise.resolve();
  let [latest, told, unread, isEmpty, poller] = ["null", "", true, true, 0];
  /** What each object last listed. @type {WeakMap<object, any[]>} */
  const listed = new WeakMap();
  /** When this document began to leave, or 0. */
  let leavingAt = 0;
  /** Whether the tools have changed since then. */
  let isBehind = false;

  /** @param {string} kind @param {string} detail */
  const send = (kind, detail) =>
    dispatchEvent.call(window, new CustomEvent(`${channel}:${kind}`, { detail }));
  /** @param {number} ms */
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  /** @param {any} error */
  const said = (error) => String(error?.message ?? error).slice(0, MAX_TEXT);
  /** A bound or proxied function has no name here. @param {unknown} method */
  const isBuiltIn = (method) =>
    typeof method === "function" &&
    /^function \w+\(\) \{ \[native code\] \}$/.test(Function.prototype.toString.call(method));

  /** A form or an image of that name hides the document's own. @param {object} holder */
  function contextOn(holder) {
    const found = Reflect.get(holder, "modelContext");
    const isHidden = found instanceof Element || found instanceof HTMLCollection;
    return isHidden ? Reflect.get(Object.getPrototypeOf(holder), "modelContext", holder) : found;
  }

  /** @returns {Source[]} */
  function sources() {
    const testing = Reflect.get(navigator, "modelContextTesting");
    return [document, navigator].flatMap((holder) => {
      const context = contextOn(holder);
      if (!context || (holder === navigator && context === contextOn(document))) return [];
      // Before getTools, tools were listed and called through a second object.
      const api = !context.getTools && testing?.listTools ? testing : context;
      const methods = [api.getTools ?? api.listTools ?? api.registerTool, api.executeTool].filter(Boolean);
      const native = methods.length > 0 && methods.every(isBuiltIn);
      return {
        location: holder === document ? "document" : "navigator",
        context,
        api,
        native,
        events: typeof api.addEventListener === "function",
      };
    });
  }

  /** A polyfill may have addEventListener and never fire, so only the browser's own is relied on. @param {Source} source */
  const tellsAll = ({ native, api }) => native && isBuiltIn(api.addEventListener);

  /** @param {Event} event */
  function noteLeaving({ isTrusted, type }) {
    if (isTrusted) leavingAt = type === "pageshow" ? 0 : now();
  }

  /**
   * All of Chrome crashes if getTools() reaches it from a page with tools that has just gone into the
   * back/forward cache. So a page that is leaving is not asked.
   * @param {Source} source @returns {Promise<any[]>}
   */
  async function allToolsOf({ api }) {
    if (leavingAt) return listed.get(api) ?? [];
    const all = [...((await (api.getTools ? api.getTools() : api.listTools?.())) ?? [])];
    listed.set(api, all);
    return all;
  }

  /** getTools also lists the tools of other frames, and each frame speaks for itself. @param {Source} source */
  async function toolsOf(source) {
    const all = await allToolsOf(source);
    return all.filter((tool) => (tool.window ?? window) === window && tool.name !== PROBE);
  }

  /** A page may fill a polyfill and leave the browser's own object empty. */
  async function inUse() {
    const found = sources();
    for (const source of found) {
      const tools = await toolsOf(source);
      if (tools.length) return { source, tools };
    }
    return { source: found.find(({ native }) => !native) ?? found.at(0), tools: [] };
  }

  /** @param {any} tool @returns {Protocol.ToolDeclaration & {description: string}} */
  function declarationOf({ name, title, description, inputSchema, annotations }) {
    let schema = null;
    try {
      schema = typeof inputSchema === "string" ? inputSchema : (stringify(inputSchema) ?? null);
    } catch {
      schema = "circular";
    }
    const hints = Object.keys(annotations ?? {})
      .filter((hint) => annotations[hint] === true && hint.length < 40)
      .slice(0, 10);
    const texts = [name, title, description].map((text, place) =>
      String(text ?? "").slice(0, place < 2 ? MAX_NAME : MAX_TEXT),
    );
    let stamp = 0;
    for (const letter of stringify([texts, schema, hints])) stamp = (stamp * 31 + letter.charCodeAt(0)) | 0;
    return { name: texts[0], title: texts[1], description: texts[2], schema, hints, stamp };
  }

  /** @param {Source | undefined} source @param {string} [problem] @returns {Protocol.Mechanism} */
  function mechanismOf(source, problem) {
    if (!source) return { secure: isSecureContext, problem };
    return {
      secure: isSecureContext,
      kind: source.native ? "native" : "polyfill",
      location: source.location,
      lists: !!(source.api.getTools ?? source.api.listTools),
      calls: !!source.api.executeTool,
      events: source.events,
      ...probed.get(source.api),
      problem,
    };
  }

  async function read() {
    unread = false;
    isBehind &&= !!leavingAt;
    try {
      const { source, tools } = await inUse();
      let room = MAX_DECLARATIONS;
      const declared = tools.slice(0, MAX_TOOLS).map((tool) => {
        const declaration = declarationOf(tool);
        const { schema, description } = declaration;
        const size = (schema?.length ?? 0) + description.length;
        if (size > Math.min(MAX_DECLARATION, room))
          return /** @satisfies {Protocol.ToolDeclaration} */ ({
            ...declaration,
            description: description.slice(0, MAX_NAME),
            schema: null,
            oversized: true,
          });
        room -= size;
        return declaration;
      });
      const problem = tools.length > MAX_TOOLS ? `only the first ${MAX_TOOLS} are listed` : undefined;
      isEmpty = !tools.length;
      latest = stringify({ mechanism: mechanismOf(source, problem), tools: declared });
    } catch (error) {
      latest = stringify({ mechanism: mechanismOf(sources()[0], said(error)), tools: [] });
    }
  }

  /** One read at a time, so that an older list never replaces a newer. */
  function refresh() {
    reading = reading.then(read);
    return reading;
  }

  async function noteChange() {
    if (unread) return;
    unread = true;
    isBehind = true;
    await refresh();
    if (latest !== told || isBehind) send("changed", "");
  }

  function watch() {
    const { signal } = watching;
    for (const source of sources()) {
      if (!tellsAll(source)) poller ||= window.setInterval(noteChange, POLL_MS);
      if (watched.has(source.api)) continue;
      watched.add(source.api);
      for (const type of ["pageswap", "pagehide", "pageshow"])
        addEventListener.call(window, type, noteLeaving, { capture: true, signal });
      if (source.events) source.api.addEventListener("toolchange", noteChange, { signal });
    }
  }

  /** With no event to say so, a list has settled when it reads the same three times running. */
  async function settle() {
    for (let [round, same] = [0, 0]; round < SETTLE_ROUNDS && same < 2; round++) {
      const before = latest;
      await sleep(SETTLE_MS).then(refresh);
      same = latest === before ? same + 1 : 0;
    }
  }

  /** @param {Source} source @param {any} tool @param {unknown} input @param {object} [options] */
  const execute = async ({ api }, tool, input, options) =>
    api.executeTool(api.getTools ? tool : tool.name, input, options);

  /** The browser converts its arguments before it looks the tool up, so one that does not exist will do. @param {Source} source @param {object} options */
  async function probeBrowser(source, options) {
    const ghost = { name: PROBE, description: PROBE, origin: location.origin, window };
    const refusal = await execute(source, ghost, "{}", options).catch((error) => error);
    if (refusal?.name !== "TypeError") return "string";
    await execute(source, ghost, {}, options).catch(() => {});
    return "object";
  }

  /** A polyfill is lent a tool that only notes what it is given. @param {Source} source @param {object} options */
  async function probePolyfill(source, options) {
    const { context } = source;
    const lent = new AbortController();
    /** @type {any} */
    let given;
    const note = async (/** @type {unknown} */ input) => {
      given = input;
      return { content: [] };
    };
    const inputSchema = { type: "object", properties: { probe: { type: "number" } } };
    const declared = { name: PROBE, description: "Does nothing.", inputSchema, execute: note };
    const handle = await context.registerTool(declared, { signal: lent.signal });
    try {
      const tool = (await allToolsOf(source)).find((t) => t.name === PROBE);
      for (const input of tool ? [{ probe: 1 }, '{"probe":1}'] : []) {
        await execute(source, tool, input, options).catch(() => {});
        if (given?.probe === 1) return typeof input === "string" ? "string" : "object";
      }
    } finally {
      lent.abort();
      await (handle?.unregister ? handle.unregister() : context.unregisterTool?.(PROBE));
    }
  }

  /** Learns the input convention without touching any of the page's tools. @param {Source | undefined} source */
  async function probe(source) {
    if (!source?.api.executeTool || probed.has(source.api)) return;
    /** @type {Pick<Protocol.Mechanism, "input" | "cancellation">} */
    const found = {};
    probed.set(source.api, found);
    const { signal } = new AbortController();
    const options = {
      get signal() {
        found.cancellation = true;
        return signal;
      },
    };
    const probing = (source.native ? probeBrowser : probePolyfill)(source, options).then((input) => {
      if (input) Object.assign(found, { cancellation: !!found.cancellation, input });
    });
    await Promise.race([probing.catch(() => {}), sleep(PATIENCE_MS)]);
  }

  /** Where the probe learnt nothing, one value serves both conventions. @param {Source} source @param {object} input */
  function inputFor(source, input) {
    const convention = probed.get(source.api)?.input;
    const text = stringify(input);
    if (convention) return convention === "string" ? text : input;
    return Object.defineProperty(input, Symbol.toPrimitive, { value: () => text });
  }

  /** A form that does not submit itself never answers: it is filled in, and waits. @param {Source} source @returns {Promise<Protocol.PageToolResult>} */
  const filling = ({ api, events }) =>
    new Promise((resolve) => {
      if (events) api.addEventListener("toolactivated", resolve, { once: true });
      addEventListener.call(window, "toolactivated", resolve, { once: true });
      setTimeout(resolve, PATIENCE_MS);
    }).then(() => ({ fate: "filled" }));

  /** @param {unknown} result @returns {Protocol.PageToolResult} */
  function returned(result) {
    const text = typeof result === "string" ? result : (stringify(result) ?? "null");
    return { fate: "returned", text: text.slice(0, MAX_RESULT), length: text.length };
  }

  /** @param {any} error @returns {Protocol.PageToolResult} */
  const failed = (error) => ({
    fate: error?.name === "AbortError" ? "cancelled" : "threw",
    text: said(error),
  });

  /** @type {Record<string, (args: any) => unknown>} */
  const operations = {
    /** @param {{thorough: boolean, settledAt: number}} request */
    async look({ thorough, settledAt }) {
      if (leavingAt < settledAt) leavingAt = 0;
      // No event tells a page that it stays after all, so it asks for another look.
      if (leavingAt && isBehind) setTimeout(() => send("changed", ""), POLL_MS);
      const found = sources();
      const isKnown = found.every((source) => tellsAll(source) && watched.has(source.api));
      if (thorough || unread || isBehind || !isKnown || !isEmpty) {
        watch();
        await refresh();
        if (thorough && found.some(({ events }) => !events)) await settle();
      }
      told = latest;
      return parse(latest);
    },

    async probe() {
      const { source, tools } = await inUse();
      if (tools.length) await probe(source);
    },

    /** @param {Protocol.ToolStart} request @returns {Promise<Protocol.PageToolResult>} */
    async call({ name, stamp, input, waitsForSubmit }) {
      running = new AbortController();
      const { signal } = running;
      await operations.probe({});
      const { source, tools } = await inUse();
      const tool = tools.find((tool) => tool.name === name && declarationOf(tool).stamp === stamp);
      if (!source || !tool || signal.aborted) return { fate: "changed" };
      const filled = waitsForSubmit ? [filling(source)] : [];
      const outcome = execute(source, tool, inputFor(source, input), { signal }).then(returned).catch(failed);
      return Promise.race([outcome, ...filled]);
    },

    /** @param {{at: number}} request */
    leave({ at }) {
      leavingAt = at;
    },

    cancel: () => running.abort(),

    rest() {
      for (const controller of [watching, running]) controller.abort();
      clearInterval(poller);
      watched.clear();
      [watching, poller, unread, leavingAt] = [new AbortController(), 0, true, 0];
    },
  };

  addEventListener.call(window, channel, async (event) => {
    // If this was put in the page twice, a tool must still run once.
    event.stopImmediatePropagation();
    event.preventDefault();
    const { id, op, args } = parse(/** @type {CustomEvent} */ (event).detail);
    let result = null;
    try {
      result = await operations[op](args);
    } catch (error) {
      if (op === "call") result = { fate: "changed", text: said(error) };
    }
    send(id, stringify(result ?? {}));
  });
}
