/**
 * Runs in the page's own world. The browser's dialogs for printing and for opening another program stop a
 * tab, and no debugger can see or answer them or a permission prompt. So each waits here for the worker.
 * @param {(message: object) => void} report @param {string} _secret @param {unknown} _constants
 * @param {import("../interception/realms.js").Shared} shared
 */
export function holdInterruptions(report, _secret, _constants, shared) {
  /** The owner, its method, and the permissions that it may ask for. */
  const ASKING = [
    ["Notification", "requestPermission", "notifications"],
    ["MediaDevices", "getUserMedia", "camera microphone"],
    ["Clipboard", "read", "clipboard-read"],
    ["Clipboard", "readText", "clipboard-read"],
    ["Navigator", "requestMIDIAccess", "midi"],
    ["MediaDevices", "getDisplayMedia", "screen"],
    ["Serial", "requestPort", "device"],
    ...["USB", "HID", "Bluetooth"].map((owner) => [owner, "requestDevice", "device"]),
  ];
  const OWN_SCHEME = /^(https?|about|blob|data|file|filesystem|javascript|chrome[\w-]*|view-source):/i;
  /** With no word by then, the debugger has gone and the page is on its own. */
  const SILENCE_MS = 2000;
  const PASTE_MS = 2000;

  const scope = /** @type {any} */ (globalThis);
  const { wrap, listen, isActing } = shared;
  if (!scope.document || !wrap || !listen || !isActing) return {};
  const { apply } = Reflect;
  const { setTimeout, clearTimeout } = scope;

  /** @type {Map<number, {answer: (allowed: boolean) => void, silence: number}>} */
  const waiting = new Map();
  /** @type {Map<string, Promise<boolean>>} */
  const asked = new Map();
  let [lastNumber, isPersons, passing] = [0, false, ""];

  /** @param {Event} event */
  function noteTouch(event) {
    if (event.isTrusted) isPersons = !isActing?.();
  }
  for (const type of ["pointerdown", "keydown"])
    listen(scope, type, noteTouch, { capture: true, passive: true });
  const isAgents = () => isActing() || !isPersons;
  shared.isAgents = isAgents;

  /** Whether it may go on. A page that asks for the same again and again gets one card. @param {Protocol.Interrupted["kind"]} kind */
  function ask(kind, detail = "") {
    const key = kind + detail;
    const known = asked.get(key);
    if (known) return known;
    const number = ++lastNumber;
    const answered = new Promise((answer) =>
      waiting.set(number, { answer, silence: setTimeout(answer, SILENCE_MS, true) }),
    );
    asked.set(key, answered);
    answered.then((allowed) => {
      waiting.delete(number);
      // Chrome too keeps to a refusal for the rest of a page's life.
      if (allowed || kind !== "permission") asked.delete(key);
    });
    report({ number, kind, detail });
    return answered;
  }

  wrap(scope, "print", (native, self, args) => {
    if (!isAgents()) return apply(native, self, args);
    // In a task of its own, since it blocks.
    if (!asked.has("print"))
      ask("print").then((allowed) => allowed && setTimeout(() => apply(native, self, args)));
  });

  /** Returns whether it is held. @param {string} url */
  function holdsProtocol(url) {
    if (OWN_SCHEME.test(url) || url === passing || !isAgents()) return false;
    if (asked.has(`protocol${url}`)) return true;
    ask("protocol", url).then((allowed) => {
      if (!allowed) return;
      passing = url;
      scope.location.assign(url);
      passing = "";
    });
    return true;
  }
  /** @param {unknown} address */
  const holdsAddress = (address) =>
    holdsProtocol(URL.parse(`${address}`, scope.document.baseURI)?.href ?? "about:");

  scope.navigation?.addEventListener("navigate", (/** @type {NavigateEvent} */ event) => {
    if (event.cancelable && holdsProtocol(event.destination.url)) event.preventDefault();
  });
  // A new tab's or frame's first page has no such event.
  wrap(scope, "open", (native, self, args) =>
    holdsAddress(args[0] ?? "") ? null : apply(native, self, args),
  );
  wrap(
    scope.HTMLIFrameElement.prototype,
    "src",
    (native, self, args) => holdsAddress(args[0]) || apply(native, self, args),
    true,
  );
  listen(scope, "click", (/** @type {Event} */ event) => {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    if (link?.target && link.href && !event.defaultPrevented && holdsProtocol(link.href))
      event.preventDefault();
  });

  let pastedAt = -PASTE_MS;
  /** @param {Event} event */
  function notePaste(event) {
    if (!event.isTrusted) pastedAt = performance.now();
  }
  listen(scope, "paste", notePaste, { capture: true, passive: true });

  /** @param {string[]} names */
  async function mayAskFor(names) {
    // An editor looks for more of what an agent pastes, which was never on the person's clipboard.
    if (names.includes("clipboard-read") && performance.now() - pastedAt < PASTE_MS) return false;
    const stateOf = (/** @type {string} */ name) =>
      scope.navigator.permissions.query({ name }).catch(() => ({ state: "prompt" }));
    const states = await Promise.all(names.map(stateOf));
    const open = names.filter((_, place) => states[place].state === "prompt");
    return !open.length || ask("permission", open.join(" "));
  }

  for (const [owner, method, permissions] of ASKING) {
    const isNotification = owner === "Notification";
    wrap(isNotification ? scope[owner] : scope[owner]?.prototype, method, (native, self, args) => {
      if (!isAgents()) return apply(native, self, args);
      const isWanted = (/** @type {string} */ name) =>
        method !== "getUserMedia" || args[0]?.[name === "camera" ? "video" : "audio"];
      return mayAskFor(permissions.split(" ").filter(isWanted)).then((allowed) => {
        if (allowed) return apply(native, self, args);
        if (!isNotification) throw new DOMException("Permission denied", "NotAllowedError");
        args[0]?.("default");
        return "default";
      });
    });
  }

  /** Chrome's id for each watch that began late, by the one that the page was given. @type {Map<number, number>} */
  const watches = new Map();
  const geolocation = scope.Geolocation?.prototype;
  for (const method of ["getCurrentPosition", "watchPosition"]) {
    wrap(geolocation, method, (native, self, args) => {
      if (!isAgents()) return apply(native, self, args);
      const id = -++lastNumber;
      watches.set(id, 0);
      mayAskFor(["geolocation"]).then((allowed) => {
        if (!allowed) args[1]?.({ code: 1, PERMISSION_DENIED: 1, message: "User denied Geolocation" });
        else if (watches.has(id)) watches.set(id, Number(apply(native, self, args)));
      });
      return method === "watchPosition" ? id : undefined;
    });
  }
  wrap(geolocation, "clearWatch", (native, self, [id]) => {
    apply(native, self, [watches.get(id) ?? id]);
    watches.delete(id);
  });

  return {
    /** @param {number} number */
    heard: (number) => clearTimeout(waiting.get(number)?.silence),
    /** @param {{number: number, allowed: boolean}} word */
    answer: ({ number, allowed }) => waiting.get(number)?.answer(allowed),
  };
}
