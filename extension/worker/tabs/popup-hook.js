/**
 * Runs in the page's own world. Chrome puts a new tab in front, and gives it the person's keys, unless it
 * opens during a real click with Ctrl held. So a link's or a script's tab waits a moment, for the worker to
 * send such an event.
 * @param {(message: object) => void} report @param {string} _secret @param {unknown} _constants
 * @param {import("../interception/realms.js").Shared} shared
 */
export function openBehind(report, _secret, _constants, shared) {
  /** The event may go to another frame. The tab then opens in front, and the worker puts it back. */
  const PATIENCE_MS = 500;
  /** What a page does with a window that it has only just opened, and that can wait. */
  const DEFERRABLE = /^(blur|close|focus|moveTo|resizeTo|postMessage|addEventListener|print)$/;

  const scope = /** @type {any} */ (globalThis);
  const { wrap, listen, isAgents } = shared;
  if (!scope.document || !wrap || !listen || !isAgents) return {};
  const { apply } = Reflect;
  const { setTimeout, clearTimeout } = scope;
  const mayOpen = () => isAgents() && scope.navigator.userActivation.isActive;

  /** @type {(() => void)[]} */
  const waiting = [];
  let [timer, isReleasing] = [0, false];

  function openAll() {
    clearTimeout(timer);
    for (const open of waiting.splice(0)) open();
  }

  /** @param {() => void} open */
  function putOff(open) {
    if (waiting.push(open) > 1) return;
    timer = setTimeout(openAll, PATIENCE_MS);
    report({});
  }

  /** The page hears nothing of the worker's event. @param {MouseEvent} event */
  function hear(event) {
    const isOurs = event.isTrusted && event.ctrlKey && event.metaKey && (waiting.length || isReleasing);
    isReleasing = !!isOurs && event.type === "pointerup";
    if (!isOurs) return;
    event.stopImmediatePropagation();
    openAll();
  }
  listen(scope, "pointerup", hear, true);
  listen(scope, "mouseup", hear, true);

  /** After the page's own listeners. @param {HTMLAnchorElement} link @param {Event} event */
  function followBehind(link, event) {
    const target = link.target || scope.document.querySelector("base[target]")?.target;
    const isPlain = /^https?:/.test(link.href) && !link.hasAttribute("download") && !link.isContentEditable;
    if (event.defaultPrevented || !isPlain || target?.toLowerCase() !== "_blank") return;
    event.preventDefault();
    const { href, rel, referrerPolicy, ping } = link;
    const copy = Object.assign(scope.document.createElement("a"), {
      href,
      rel,
      referrerPolicy,
      ping,
      target,
    });
    putOff(() => copy.dispatchEvent(new MouseEvent("click")));
  }

  /** A listener may stop the event anywhere on its way. @param {HTMLAnchorElement} link @param {EventTarget[]} path */
  function awaitClick(link, path) {
    const listening = new AbortController();
    /** @param {Event} event */
    const atEnd = (event) =>
      (event.cancelBubble || event.currentTarget === path.at(-1)) && followBehind(link, event);
    for (const node of path) listen?.(node, "click", atEnd, { once: true, signal: listening.signal });
    setTimeout(() => listening.abort());
  }

  /** @param {Event} event */
  function noteClick(event) {
    const path = event.composedPath();
    const link = path.find((node) => node instanceof HTMLAnchorElement);
    if (link && event.cancelable && mayOpen()) awaitClick(link, path.slice(path.indexOf(link)));
  }
  listen(scope, "click", noteClick, true);
  wrap(scope.HTMLElement.prototype, "click", (native, self, args) => {
    if (self instanceof HTMLAnchorElement && !self.isConnected && mayOpen()) awaitClick(self, [self]);
    return apply(native, self, args);
  });

  /** A page knows its popup's messages by their source. @type {WeakMap<object, object>} */
  const standIns = new WeakMap();
  wrap(scope.MessageEvent.prototype, "source", (native, self) => {
    const source = /** @type {object} */ (apply(native, self, []));
    return standIns.get(source) ?? source;
  });

  /** What cannot wait, such as reading its document, has the window opened at once. @param {() => any} open */
  function standIn(open) {
    /** @type {any} */
    let real;
    /** @type {((window: any) => unknown)[]} */
    const deeds = [];
    /** @param {(window: any) => unknown} deed */
    const later = (deed) => (real === undefined ? void deeds.push(deed) : real && deed(real));
    /** @param {object} _ @param {string | symbol} key */
    function get(_, key) {
      // It would take the person's place after all.
      if (key === "focus" && isAgents?.()) return () => {};
      if (key === "closed") return real === null || !!real?.closed;
      if (real === undefined) {
        if (typeof key === "symbol" || key === "then") return undefined;
        if (DEFERRABLE.test(key))
          return (/** @type {unknown[]} */ ...args) => later((window) => window[key](...args));
        openAll();
      }
      const value = real?.[key];
      return typeof value === "function" && !value.prototype ? value.bind(real) : value;
    }
    /** @param {object} _ @param {string | symbol} key @param {unknown} value */
    function set(_, key, value) {
      later((window) => Reflect.set(window, key, value));
      return true;
    }
    const proxy = new Proxy({}, { get, set });
    putOff(() => {
      real = open();
      if (real) standIns.set(real, proxy);
      for (const deed of deeds.splice(0)) later(deed);
    });
    return proxy;
  }

  wrap(scope, "open", (native, self, args) => {
    const [url, target, features] = [0, 1, 2].map((place) => `${args[place] ?? ""}`);
    const address = (url && URL.parse(url, scope.document.baseURI)?.href) ?? "";
    if (!/^https?:/.test(address) || /^_(self|top|parent)$/i.test(target) || !mayOpen())
      return apply(native, self, args);
    const open = () => apply(native, self, [address, target, features]);
    if (!/noopener|noreferrer/i.test(features)) return standIn(open);
    putOff(open);
    return null;
  });
  return {};
}
