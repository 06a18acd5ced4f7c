/**
 * Runs in the page's own world, and so must not use this module's scope. Hands a cause on from each piece of
 * the page's code to the work that it asks for, and tells `page/causes.js` whose code is running.
 * @param {((message: object) => void) | null} report Null with no debugger.
 * @param {unknown} _secret @param {unknown} _constants
 * @param {import("../interception/realms.js").Shared} shared
 */
export function traceCauses(report, _secret, _constants, shared) {
  const INPUTS =
    `pointerdown mousedown pointerup mouseup click dblclick contextmenu auxclick keydown keypress keyup
    beforeinput input change submit reset paste wheel compositionend dragstart drop dragend blur focusout`.split(
      /\s+/,
    );
  /** Chrome also fires these when the page moves by itself, so they count only while a gesture is made. */
  const GESTURES = `pointerover pointermove mouseover mouseenter mousemove dragenter dragover
    focusin`.split(/\s+/);
  /** Chrome queues these for a change that has just been made. */
  const ECHOES =
    /^(toggle|close|scroll(end)?|select(ionchange)?|(transition|animation)(run|start)|play(ing)?|pause|fullscreenchange)$/;
  /** By owner, the methods whose promise, request or receiver brings their answer. */
  const ASYNCHRONOUS = {
    window: "fetch createImageBitmap",
    Response: "arrayBuffer blob bytes formData json text",
    Blob: "arrayBuffer bytes text",
    ReadableStreamDefaultReader: "read",
    XMLHttpRequest: "send",
    Navigator: "sendBeacon",
    FileReader: "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText",
    Clipboard: "read readText write writeText",
    SubtleCrypto: "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify",
    IDBFactory: "open",
    IDBDatabase: "transaction",
    IDBObjectStore: "add clear count delete get getAll getAllKeys openCursor put",
    IDBIndex: "count get getAll getAllKeys openCursor",
    HTMLImageElement: "decode",
    Element: "animate",
    Scheduler: "yield",
  };
  const DISPATCHING = {
    EventTarget: "dispatchEvent",
    HTMLElement: "click focus",
    History: "pushState replaceState",
  };
  /** How soon work that nothing traces must follow an action's, to be taken for it. */
  const PROMPT_MS = 150;
  /** The same for work that waits for a paint, a load or another frame. */
  const RELAY_MS = 500;
  /** No page is slower than this to take up what an input has left for it. */
  const [POLL_MS, BATCH_MS] = [2200, 250];
  /** No person answers a dialog faster. */
  const HUMAN_MS = 300;
  const [LIFETIME_MS, KEPT] = [120_000, 200];

  const scope = /** @type {any} */ (globalThis);
  const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: The page may replace the globals later.
  const { CustomEvent, EventTarget, Proxy, PerformanceObserver, document, performance } = scope;
  const [{ now }, { parse, stringify }, { then }] = [Date, JSON, Promise.prototype];
  const { addEventListener, removeEventListener, dispatchEvent } = EventTarget.prototype;
  const { setTimeout, clearTimeout } = scope;
  // A page that ran first may have given these names to things of its own.
  const postTask = scope.scheduler?.postTask?.bind(scope.scheduler);
  const currentEvent = getOwnPropertyDescriptor(scope, "event")?.get;
  const isLate = !!document && !!scope.Document.prototype.querySelector.call(document, "script, body *");

  /** The page's own, as far as can be told. @type {Cause} */
  const OWN = { action: 0 };
  /**
   * The latest action. `heard`: the page heard its input. `escaped`: it set a timer past the wrapper.
   * @type {{cause: Cause, guess: Cause, startedAt: number, inputAt: number, workedAt: number, endedAt: number,
   *   isScript: boolean, heard: boolean, escaped: boolean, hadDialog?: boolean, spans: Span[],
   *   ownRequests: Span[]} | null}
   */
  let action = null;
  /** Of the callback that is running, and then of the microtasks that follow it. @type {Cause | null} */
  let running = null;
  /** Of the task that dispatches an input event. @type {{cause: Cause, timerId: number} | null} */
  let input = null;
  /** Of the listener that is running, which may dispatch other events. @type {Cause | null} */
  let listening = null;
  /** Of the last change of address. */
  let addressCause = OWN;
  /** For an event, its cause. For a request or an animation, that of its events. @type {WeakMap<object, Cause>} */
  const causes = new WeakMap();
  /** @type {Map<string, {cause: Cause, dueAt: number}>} */
  const scheduled = new Map();
  /** @type {{port: object, data: unknown, cause: Cause, at: number}[]} */
  const posts = [];
  /** @type {WeakMap<object, Set<string>>} */
  const listened = new WeakMap();
  /** A node that only the content script shares. Its events leave `window.event` alone. @type {Text | null} */
  let link = null;
  /** @type {PerformanceObserver | undefined} */
  let loads;
  let [fuel, loadedAt, ownChangeAt, timersSet, isSettingValues] = [0, 0, 0, 0, false];

  const isActing = () => !!action && !action.endedAt;

  /** @param {"owner" | "values" | "unshown"} question */
  function askContentScript(question, details = "") {
    if (!link) return 0;
    link.data = details;
    apply(dispatchEvent, link, [new CustomEvent(question)]);
    return Number(link.data || Number.NaN);
  }

  /** @param {Span[]} spans */
  function extend(spans, from = now()) {
    const last = spans.at(-1);
    if (last && from <= last.to + 1) last.to = now();
    else if (spans.push({ from, to: now() }) > KEPT) spans.splice(KEPT / 2, 1);
  }

  /** @param {Cause} cause */
  function noteWork(cause, from = now()) {
    if (cause.action !== action?.cause.action) return;
    action.workedAt = now();
    extend(action.spans, from);
  }

  /**
   * Nothing can wrap an `await`. But all the microtasks that a callback leads to run before the next task, so
   * a cause lasts while a chain of our own runs among them.
   * @param {Cause} cause
   */
  async function enter(cause) {
    const isLingering = fuel > 0;
    [running, fuel] = [cause, cause.action ? 1000 : 100];
    if (isLingering) return;
    const from = now();
    while (--fuel > 0) await null;
    noteWork(running, from);
    running = null;
  }

  /** Chrome leaves a window's event in its last phase, so only a microtask shows the end. @param {Cause} cause */
  async function enterListener(cause) {
    listening = cause;
    await null;
    listening = null;
  }

  /** @param {Event} event */
  function isInput({ type, isTrusted }) {
    if (!action || action.endedAt) return false;
    return action.inputAt ? isTrusted && INPUTS.includes(type) : [...INPUTS, ...GESTURES].includes(type);
  }

  /** @param {MessageEvent} event @returns {Cause | undefined} */
  function causeOfMessage({ target, data, source }) {
    const isObject = (/** @type {unknown} */ value) => typeof value === "object" && value !== null;
    const isSame = (/** @type {unknown} */ sent) =>
      isObject(sent) ? isObject(data) : (sent ?? null) === data;
    // A scheduler posts to the other port of its own channel.
    const post =
      target instanceof MessagePort &&
      posts.findLast(({ port, data: sent, at }) => port !== target && now() < at + POLL_MS && isSame(sent));
    if (post) return post.cause;
    if (target !== scope)
      return shared.replies?.hear(/** @type {object} */ (target), data, isActing()) ?? OWN;
    const isPush = shared.replies?.isPush(source ?? scope, data, isActing());
    if (action && !isPush && now() < Math.max(action.inputAt || now(), action.workedAt) + RELAY_MS)
      return action.guess;
    return source === scope ? echo() : OWN;
  }

  /** Chrome queues some work for a change that has just been made. Whose change was it? */
  const echo = (ms = PROMPT_MS) =>
    action && now() < action.workedAt + ms && action.workedAt >= ownChangeAt ? action.guess : OWN;

  /** @param {Event} event @returns {Cause | undefined} */
  function causeOfEvent(event) {
    const known = causes.get(event) ?? causes.get(/** @type {object} */ (event.target));
    if (known) return known;
    if (isInput(event)) return input?.cause ?? action?.cause;
    // Chrome fires `navigate` in the midst of the code that changes the address.
    if (!event.isTrusted || event.type === "navigate") return undefined;
    if (/^(hashchange|popstate)$/.test(event.type)) return addressCause;
    if (event.type === "message") return causeOfMessage(/** @type {MessageEvent} */ (event));
    if (!action || event instanceof UIEvent) return input?.cause ?? OWN;
    // What loads or moves does so for whoever last changed its element.
    const owner = /^(load|error|transition|animation)/.test(event.type) && askContentScript("owner");
    if (owner) return { action: owner };
    return input?.cause ?? (owner !== 0 && ECHOES.test(event.type) ? echo(RELAY_MS) : OWN);
  }

  /** @returns {Cause | undefined} */
  function traced() {
    if (running) return running;
    if (listening) return listening;
    const event = currentEvent && apply(currentEvent, scope, []);
    const cause = event && causeOfEvent(event);
    if (cause) {
      causes.set(event, cause);
      enterListener(cause);
    }
    return cause ?? input?.cause;
  }

  /** A script may work in any frame of its origin. @param {Window} frame @returns {Cause | undefined} */
  function tracedIn(frame) {
    /** @type {{traced?: typeof traced}} */
    const detail = {};
    try {
      if (frame !== scope) apply(dispatchEvent, frame, [new CustomEvent(shared.signal, { detail })]);
    } catch {
      // It is of another origin.
    }
    let cause = detail.traced?.();
    for (let at = 0; !cause && at < frame.length; at++) cause = tracedIn(frame[at]);
    return cause;
  }

  /** @param {PerformanceEntryList} entries */
  function noteLoads(entries) {
    for (const { startTime, duration } of entries) {
      const startedAt = now() - (performance.now() - startTime);
      if (action?.spans.some(({ from, to }) => startedAt >= from - 2 && startedAt <= to + 2))
        loadedAt = Math.max(loadedAt, startedAt + duration);
    }
  }

  /** For what has no wrapper: `import()`, observers, and whatever a page began or saved before this ran. */
  function inferred() {
    if (!action || now() > (action.endedAt || now()) + LIFETIME_MS) return OWN;
    const elsewhere = scope.top?.length && tracedIn(scope.top);
    if (elsewhere) return elsewhere;
    if (action.isScript && !action.inputAt) return action.guess;
    const owner = document.currentScript && askContentScript("owner");
    if (owner) return { action: owner };
    noteLoads(loads?.takeRecords() ?? []);
    // In a page that ran first, it may as well be a timer from before.
    if (isLate) return OWN;
    return now() < loadedAt + RELAY_MS ? action.guess : echo();
  }

  /** Whose code is running. */
  function current() {
    if (!document) return OWN;
    const cause = traced() ?? inferred();
    if (running) fuel = Math.max(fuel, 100);
    noteWork(cause);
    return cause;
  }

  /** A proxy keeps the name and the look of what it stands in for. @type {import("../interception/realms.js").Wrap} */
  function wrap(owner, name, call, isSetter = false) {
    const descriptor = owner && getOwnPropertyDescriptor(owner, name);
    const part = isSetter ? "set" : descriptor?.get ? "get" : "value";
    if (!descriptor?.[part]) return;
    defineProperty(owner, name, { [part]: new Proxy(descriptor[part], { __proto__: null, apply: call }) });
  }

  /** @param {Function} callback @param {Cause} cause @param {() => void} [before] */
  const bind = (callback, cause, before) =>
    new Proxy(callback, {
      __proto__: null,
      apply(/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {unknown[]} */ args) {
        before?.();
        if (document) enter(cause);
        return apply(target, self, args);
      },
    });

  /** @param {number} delay @param {boolean} repeats @returns {Cause} */
  function causeOfTimer(delay, repeats) {
    const parent = current();
    if (parent.action) return parent;
    const isLoop = repeats || parent.delay === delay;
    // Only now does it show that the timer that is running is one of a series.
    if (parent.delay === delay) parent.isAloof = delay > POLL_MS;
    const isAloof = isLoop ? delay > POLL_MS : parent.isAloof || delay > BATCH_MS;
    return { action: 0, delay, isAloof, since: parent.since ?? now() };
  }

  const global = document ? scope : scope.WorkerGlobalScope.prototype;
  for (const name of ["setTimeout", "setInterval"]) {
    wrap(global, name, (native, self, args) => {
      timersSet++;
      if (typeof args[0] !== "function") return apply(native, self, args);
      const timer = { timerSetAt: now(), delay: Number(args[1]) || 0, repeats: name === "setInterval" };
      const task = { cause: causeOfTimer(timer.delay, timer.repeats), dueAt: now() + timer.delay };
      args[0] = bind(args[0], task.cause, async () => {
        if (timer.repeats) task.dueAt = now() + timer.delay;
        else scheduled.delete(`timer ${id}`);
        shared.timer = timer;
        // What the callback's promises go on to do at once is the timer's doing too.
        await null;
        await null;
        if (shared.timer === timer) shared.timer = undefined;
      });
      const id = apply(native, self, args);
      if (document && typeof id === "number" && !task.cause.isAloof) scheduled.set(`timer ${id}`, task);
      return id;
    });
  }
  shared.wrap = wrap;
  if (!document) return {};

  for (const [owner, name, kind] of [
    [scope, "requestAnimationFrame", "frame"],
    [scope, "requestIdleCallback", "idle"],
    [scope.Scheduler?.prototype, "postTask"],
    [scope.Document?.prototype, "startViewTransition"],
  ]) {
    wrap(owner, name, (native, self, args) => {
      if (typeof args[0] !== "function") return apply(native, self, args);
      const cause = current();
      args[0] = bind(args[0], cause, () => kind && scheduled.delete(`${kind} ${id}`));
      const id = apply(native, self, args);
      if (kind && cause.action) scheduled.set(`${kind} ${id}`, { cause, dueAt: now() });
      return id;
    });
  }
  const cancellers = { clearTimeout: "timer", clearInterval: "timer", cancelAnimationFrame: "frame" };
  for (const [name, kind] of Object.entries({ ...cancellers, cancelIdleCallback: "idle" })) {
    wrap(scope, name, (native, self, args) => {
      if (typeof args[0] === "number") scheduled.delete(`${kind} ${args[0]}`);
      return apply(native, self, args);
    });
  }

  /** A new promise, since a handler on the given one would hide an unhandled rejection. @param {unknown} promise @param {Cause} cause */
  function carry(promise, cause) {
    const resolve = bind((/** @type {unknown} */ value) => value, cause);
    const reject = bind((/** @type {unknown} */ error) => {
      throw error;
    }, cause);
    try {
      return apply(then, promise, [resolve, reject]);
    } catch {
      return promise;
    }
  }

  for (const [owner, names] of Object.entries(ASYNCHRONOUS)) {
    for (const name of names.split(" ")) {
      wrap(owner === "window" ? scope : scope[owner]?.prototype, name, (native, self, args) => {
        const [cause, from] = [current(), now()];
        const result = apply(native, self, args);
        if (cause.action) noteWork(cause, from);
        else if (action && isActing() && /^(fetch|send)/.test(name)) extend(action.ownRequests, from);
        const answerer = result ?? self;
        if (answerer instanceof EventTarget) causes.set(answerer, cause);
        return result?.then ? carry(result, cause) : result;
      });
    }
  }
  /** @type {Parameters<typeof wrap>[2]} */
  function carryFinish(native, animation) {
    const [finished, cause] = [apply(native, animation, []), current()];
    if (cause.action) apply(then, finished, [() => enter(cause), () => enter(cause)]);
    return finished;
  }
  wrap(scope.Animation?.prototype, "finished", carryFinish);

  /** A message that leads to nothing must still be heard. @param {Event} event */
  function hear(event) {
    if (!causes.has(event) && event.isTrusted) causes.set(event, causeOfEvent(event) ?? OWN);
  }

  /** @param {object} connection @param {unknown} data @param {Cause} cause @param {boolean} isSocket */
  function ask(connection, data, cause, isSocket) {
    shared.replies?.ask(connection, data, cause, isSocket);
    if (connection instanceof EventTarget) apply(addEventListener, connection, ["message", hear]);
  }

  for (const owner of [scope.MessagePort, scope.Worker]) {
    wrap(owner?.prototype, "postMessage", (native, port, args) => {
      const cause = current();
      const result = apply(native, port, args);
      const expectsReply = owner === scope.Worker || port.onmessage || listened.get(port)?.has("message");
      if (expectsReply) ask(port, args[0], cause, false);
      else if (posts.push({ port, data: args[0], cause, at: now() }) > KEPT) posts.shift();
      return result;
    });
  }

  // Each of these hides the event at hand behind a new one.
  for (const [owner, names] of Object.entries(DISPATCHING)) {
    for (const name of names.split(" ")) {
      wrap(scope[owner]?.prototype, name, (native, self, args) => {
        traced();
        return apply(native, self, args);
      });
    }
  }
  wrap(EventTarget.prototype, "addEventListener", (native, self, args) => {
    const result = apply(native, self, args);
    const target = self ?? scope;
    if (typeof args[0] === "string") listened.set(target, (listened.get(target) ?? new Set()).add(args[0]));
    return result;
  });

  /**
   * A dialog blocks the page and a navigation ends it, so the worker is told beforehand whose it is. Only a
   * timer from before the action shows that it is not the action's: what has no trace may well be.
   * @param {"dialog" | "navigation"} kind @param {Cause} cause
   */
  function announce(kind, cause, isRefresh = false) {
    if (!action || !isActing()) return;
    const { startedAt, hadDialog } = action;
    const isOlder = (cause.since ?? shared.timer?.timerSetAt ?? startedAt) < startedAt;
    const isOthers = cause.action !== action.cause.action;
    const isUnasked = (isOthers && isOlder) || (isRefresh && (isOthers || !!cause.isGuess));
    // What follows a dialog comes of its answer.
    report?.({ action: action.cause.action, kind, isUnasked: isUnasked && !hadDialog });
    action.hadDialog ||= kind === "dialog";
  }
  for (const name of ["alert", "confirm", "prompt"]) {
    wrap(scope, name, (native, self, args) => {
      const [cause, askedAt] = [current(), now()];
      announce("dialog", cause);
      const answer = apply(native, self, args);
      const isDoubtful = name !== "alert" && !answer && cause.action && now() < askedAt + HUMAN_MS;
      if (isDoubtful && askContentScript("unshown", `${args[0] ?? ""}`)) stopUnanswered();
      return answer;
    });
  }

  /** With no debugger, Chrome itself says no to a hidden tab's question. The page must take neither branch. */
  function stopUnanswered() {
    const event = currentEvent && apply(currentEvent, scope, []);
    event?.preventDefault();
    event?.stopImmediatePropagation();
    throw new DOMException("Tabwarden: nobody could be asked, as the tab is hidden.", "AbortError");
  }

  /** A script can set a field with no mutation and no event. @type {Parameters<typeof wrap>[2]} */
  function setField(native, field, args) {
    if (isActing() && !isSettingValues) {
      isSettingValues = true;
      (async () => {
        await null;
        isSettingValues = false;
        askContentScript("values");
      })();
    }
    return apply(native, field, args);
  }
  for (const { prototype } of [scope.HTMLInputElement, scope.HTMLTextAreaElement, scope.HTMLSelectElement])
    for (const name of ["value", "checked", "selectedIndex"]) wrap(prototype, name, setField, true);

  /** Timers are numbered in order, so a gap shows one that was set through a saved `setTimeout`. */
  function untracedTimers() {
    if (!isLate) return 0;
    const id = apply(setTimeout, scope, [() => {}]);
    apply(clearTimeout, scope, [id]);
    return id - ++timersSet;
  }

  /** @param {Event} event */
  function noteInput(event) {
    const acting = action;
    if (!acting || !isInput(event) || current() !== acting.cause) return;
    const hears = (/** @type {any} */ target) =>
      listened.get(target)?.has(event.type) || target[`on${event.type}`] || target.localName?.includes("-");
    acting.heard ||= isLate || event.composedPath().some(hears);
    if (input) return;
    // What follows in the same task may be out of sight, as the submitting of a form in a shadow root is.
    const [task, from] = [{ cause: acting.cause, timerId: untracedTimers() }, now()];
    input = task;
    const finish = () => {
      acting.escaped ||= untracedTimers() > task.timerId;
      if (!/move|over/.test(event.type) || !acting.inputAt) askContentScript("values");
      noteWork(task.cause, from);
      input = null;
    };
    if (postTask) postTask(finish, { priority: "user-blocking" });
    else scope.setTimeout(finish);
  }

  /** @param {typeof addEventListener} change */
  function listenForInput(change) {
    for (const type of [...INPUTS, ...GESTURES])
      apply(change, scope, [type, noteInput, { capture: true, passive: true }]);
  }

  /** @satisfies {TracerOperations} */
  const operations = {
    begin({ id, isScript }) {
      const [cause, guess, startedAt] = [{ action: id }, { action: id, isGuess: true }, now()];
      const fresh = { cause, guess, startedAt, workedAt: 0, heard: isScript, escaped: false };
      const earlier = action?.cause.action === id ? action : { ...fresh, spans: [], ownRequests: [] };
      action = Object.assign(earlier, { isScript, inputAt: 0, endedAt: 0 });
      listenForInput(addEventListener);
      if (earlier.startedAt === startedAt) loadedAt = 0;
      if (loads) return;
      loads = new PerformanceObserver((/** @type {any} */ list) => noteLoads(list.getEntries()));
      loads?.observe({ type: "resource" });
    },
    change({ isIdle }) {
      const cause = current();
      if (!cause.action && !isIdle) ownChangeAt = now();
      return cause;
    },
    address({ isTraversal, isLeaving, isRefresh }) {
      // Back and Forward happen some time after they are asked for.
      addressCause = isTraversal && action && isActing() ? action.guess : current();
      if (isLeaving && scope === scope.top) announce("navigation", addressCause, isRefresh);
      return addressCause;
    },
    work() {
      if (!action) return null;
      action.inputAt ||= now();
      const { cause, spans, ownRequests, heard, escaped, inputAt } = action;
      const [dueAt, pollsAt] = /** @type {number[][]} */ ([[], []]);
      for (const [key, task] of scheduled) {
        // It was cleared through a saved function.
        if (task.dueAt < now() - POLL_MS) scheduled.delete(key);
        else if (task.cause.action === cause.action) dueAt.push(task.dueAt);
        else if (heard && task.dueAt - (task.cause.delay ?? 0) < inputAt) pollsAt.push(task.dueAt);
      }
      if (escaped || (isLate && heard)) pollsAt.push(inputAt + (escaped ? POLL_MS : POLL_MS / 3));
      const talks = shared.replies?.talksOf(cause.action) ?? [];
      return { spans, ownRequests, heard, dueAt: dueAt.sort((a, b) => a - b)[0], pollsAt, talks };
    },
    end() {
      if (action) action.endedAt ||= now();
      listenForInput(removeEventListener);
    },
  };

  function answer() {
    const node = /** @type {Text} */ (link);
    const [name, args] = parse(node.data);
    node.data = stringify(/** @type {any} */ (operations)[name](args) ?? null);
  }

  /** @param {FocusEvent & CustomEvent} event From the content script, or from the tracer of another frame. */
  function meet({ detail, relatedTarget }) {
    if (detail) return void Object.assign(detail, { traced });
    link = /** @type {any} */ (relatedTarget).shadowRoot.firstChild;
    apply(addEventListener, link, ["ask", answer]);
    /** @type {Text} */ (link).data = "met";
  }

  shared.isActing = isActing;
  shared.listen = (target, ...args) => apply(addEventListener, target, args);
  shared.prepareSend = (connection) => {
    const cause = current();
    return (data) => ask(connection, data, cause, true);
  };
  const metAgain = () => apply(addEventListener, scope, [shared.signal, meet]);
  metAgain();
  return { metAgain };
}
