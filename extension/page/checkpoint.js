/**
 * Stops the page for a moment around each write and each input, until the write would be held or blocked.
 * Another extension's frame takes the debugger at once, and the rule that takes over needs some milliseconds.
 * Such a frame is added on this thread, so none can come between a check and what was checked.
 *
 * It stands alone, since it is also put in pages that have no other script of ours, and it outlives the
 * extension. Running it again is harmless.
 */
(() => {
  const CHECKPOINT = "https://tabwarden.invalid:1/";
  const PATIENCE_MS = 3000;
  /** A worker, or a script that kept the browser's own `fetch`, may write on any of these. */
  const INPUT_EVENTS = ["mousedown", "mouseup", "click", "keydown", "input"];

  Reflect.get(globalThis, "closeCheckpoint")?.();
  const listening = new AbortController();
  const close = () => listening.abort();
  Reflect.set(globalThis, "closeCheckpoint", close);
  /** @param {string} type @param {(event: Event) => unknown} listener */
  const on = (type, listener) =>
    addEventListener(type, listener, { capture: true, signal: listening.signal });

  const isOrphan = () => !chrome.runtime?.id;
  const hasServiceWorker = () => origin !== "null" && !!navigator.serviceWorker?.controller;
  let patience = PATIENCE_MS;
  let isInputTrusted = true;
  let hasHadInput = false;
  let isHidden = false;

  function isSwapping() {
    try {
      return [window, top].some((page) => page && Reflect.get(page, "isSwapping"));
    } catch {
      return false;
    }
  }

  /** Only a request can be waited for without yielding. The debugger answers it, or else the rule. @param {string} question */
  function ask(question) {
    // A page on its way into the back/forward cache may ask, but would be frozen before the answer.
    if (isHidden || isSwapping()) return "unloading";
    try {
      const request = new XMLHttpRequest();
      request.open("GET", CHECKPOINT + question, false);
      request.send();
      return request.responseText;
    } catch (error) {
      // Chrome allows none while a page unloads, or where its policy says so.
      if (/dismissal/.test(String(error))) return "unloading";
      return /Synchronous/.test(String(error)) ? "unknown" : "";
    }
  }

  /** Returns the awaited answer, or nothing if it never came. @param {string} question @param {(answer: string) => boolean} isAwaited */
  function waitFor(question, isAwaited) {
    const deadline = performance.now() + patience;
    do {
      if (isOrphan()) return "";
      const answer = ask(question);
      if (isAwaited(answer)) return answer;
    } while (performance.now() < deadline);
    patience = 0;
    return "";
  }

  /** It is `declined` if the debugger will not come back. @param {string} answer */
  const isBlocked = (answer) => answer === "blocked" || answer === "declined";
  const isCovered = () => !!waitFor("before", Boolean);

  /** @param {Event} event */
  function noteTouch(event) {
    const isAgents = !isOrphan() && typeof Causes !== "undefined" && Causes.isActing();
    if (!event.isTrusted || isAgents) return;
    close();
    if (isOrphan()) return;
    chrome.runtime.sendMessage("touched").catch(() => {});
    // The person's very first click must work.
    waitFor("before", (answer) => !isBlocked(answer));
  }

  /** @param {Event} event */
  const refuseIfUncovered = (event) => isCovered() || event.preventDefault();

  /** @param {Event} event */
  const detailOf = (event) => JSON.parse(/** @type {CustomEvent} */ (event).detail);

  /** For a page that unloads. If no other takes its place, the debugger is about to leave with the tab. */
  function isTabClosing() {
    if (window === top) return !Reflect.get(globalThis, "isSwapping");
    try {
      // A frame also unloads when its page removes it.
      return !!top?.document.hidden && !Reflect.get(top, "isSwapping");
    } catch {
      return false;
    }
  }

  /** @param {Event} event */
  function checkWrite(event) {
    const { during, ...write } = detailOf(event);
    const answer = waitFor("before", Boolean);
    const isClosing = answer === "unloading" && during !== "beforeunload" && isTabClosing();
    if (!answer || isClosing) refuse(event, write, isClosing ? "closing" : "debugger");
  }

  /** @param {Event} event @param {{method: string, url: string, resource: string, text?: string}} write */
  function refuse(event, write, gap = "debugger") {
    event.preventDefault();
    const refused = { ...write, url: URL.parse(write.url, document.baseURI)?.href ?? write.url, gap };
    if (!isOrphan()) chrome.runtime.sendMessage({ refused }).catch(() => {});
  }

  /** No rule can block a message. With the debugger, input is trusted, and the message has its own hold. @param {Event} event */
  function checkMessage(event) {
    const { during, ...message } = detailOf(event);
    if (!isInputTrusted && isBlocked(ask("before"))) refuse(event, message);
  }

  /** Nothing can hold its messages. One that a page starts as it loads is found before the first input. @param {Event} event */
  function checkSharedWorker(event) {
    const { during, ...write } = detailOf(event);
    const script = hasHadInput && URL.parse(write.url, document.baseURI)?.href;
    const answer = waitFor(`shared-worker?${script ? encodeURIComponent(script) : ""}`, Boolean);
    if (script && answer !== "held" && !isBlocked(answer)) refuse(event, write, "worker");
  }

  /** A blocked form gives way to an error page, from which only the debugger can send it again. @param {NavigateEvent} event @param {FormData} form */
  function checkForm(event, form) {
    const answer = waitFor("before", Boolean);
    if (!answer) return event.preventDefault();
    const fields = [...form].map(([name, value]) => [name, typeof value === "string" ? value : value.name]);
    const write = { method: "POST", url: event.destination.url, resource: "Document" };
    if (answer === "declined") refuse(event, { ...write, text: String(new URLSearchParams(fields)) });
  }

  for (const type of ["pointerdown", "keydown"]) on(type, noteTouch);
  for (const type of INPUT_EVENTS) {
    on(type, (event) => {
      isInputTrusted = event.isTrusted;
      hasHadInput = true;
      if (!event.isTrusted || isCovered()) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    });
  }
  on("submit", refuseIfUncovered);
  on("formdata", () => isCovered());
  on("pageswap", () => Reflect.set(globalThis, "isSwapping", true));
  on("pagehide", ({ isTrusted }) => (isHidden ||= isTrusted));
  on("pageshow", () => {
    isHidden = false;
    Reflect.set(globalThis, "isSwapping", false);
  });
  on("tabwarden:before", checkWrite);
  on("tabwarden:reading", () => isCovered());
  on("tabwarden:message", checkMessage);
  on("tabwarden:after", () => isOrphan() || ask(hasServiceWorker() ? "worker" : "after"));
  on("tabwarden:told-worker", (event) => detailOf(event).during === "click" && (isOrphan() || ask("worker")));
  on("tabwarden:shared-worker", checkSharedWorker);
  // A form leaves in a task of its own, some time after it is submitted.
  navigation.addEventListener(
    "navigate",
    (event) => {
      // A link may be a change too.
      if (!event.formData) return void (event.destination.sameDocument || isCovered());
      checkForm(event, event.formData);
      const waitForForm = () => event.defaultPrevented || isOrphan() || ask("form");
      scheduler.postTask(waitForForm, { priority: "user-blocking" });
    },
    { signal: listening.signal },
  );
  // The extension that replaced this one has taken over.
  on("tabwarden:begin", () => isOrphan() && close());
})();
