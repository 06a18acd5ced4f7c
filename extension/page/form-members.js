/**
 * Lets every other script treat a form as any element. A field named "id" or "getAttribute" hides that
 * member of its form, and nothing can switch this off. So once a page has such a field, the DOM of this
 * world, which the page never sees, is patched to hand out a stand-in for each form, and to take that in the
 * form's place. Other pages are left unpatched.
 */
const FormMembers = (() => {
  const CANDIDATES = "input, select, textarea, button, form [name], form [id], [form]";
  /** All that can give or take a form. */
  const INTERFACES =
    `EventTarget Node Element HTMLElement HTMLFormElement HTMLSlotElement CharacterData Document
    DocumentFragment ShadowRoot NodeList HTMLCollection Event MouseEvent FocusEvent MutationObserver MutationRecord
    IntersectionObserver IntersectionObserverEntry ResizeObserver ResizeObserverEntry AbstractRange Range
    Selection TreeWalker NodeIterator XPathResult XPathExpression KeyframeEffect`.split(/\s+/);
  const CONTROLS = "Input Select TextArea Button Label FieldSet Legend Output Option Object".split(" ");
  const REAL = Symbol("real");

  /** @type {WeakMap<object, HTMLFormElement>} */
  const standIns = new WeakMap();
  /** @type {WeakSet<Node>} */
  let searched = new WeakSet();
  let isPatched = false;

  /** What the browser itself takes for a value, as the debugger must be given. @template T @param {T} value @returns {T} */
  const real = (value) => (typeof value === "object" && /** @type {any} */ (value)?.[REAL]) || value;

  /** @type {ProxyHandler<any>} */
  const LIST = { get: (list, key) => (key === REAL ? list : shown(list[key])) };

  /** @param {HTMLFormElement} form */
  function standInFor(form) {
    if (!standIns.has(form))
      standIns.set(form, Object.create(HTMLFormElement.prototype, { [REAL]: { value: form } }));
    return /** @type {HTMLFormElement} */ (standIns.get(form));
  }

  /** @param {any} value @returns {any} */
  function shown(value) {
    if (typeof value !== "object" || !value) return value;
    if (value instanceof Node) return value instanceof HTMLFormElement ? standInFor(value) : value;
    if (value instanceof NodeList || value instanceof HTMLCollection) return new Proxy(value, LIST);
    return Array.isArray(value) && value[0] instanceof EventTarget ? value.map(shown) : value;
  }

  /** @param {(...args: any[]) => unknown} native */
  const patched = (native) =>
    /** @this {unknown} @param {unknown[]} args */
    function (...args) {
      for (let place = 0; place < args.length; place++) args[place] = real(args[place]);
      return shown(native.apply(real(this), args));
    };

  /** @param {object} holder @param {string[]} names */
  function patch(holder, names) {
    for (const name of names) {
      const member = Object.getOwnPropertyDescriptor(holder, name);
      if (!member?.configurable || name === "constructor") continue;
      for (const part of /** @type {const} */ (["value", "get", "set"]))
        if (typeof member[part] === "function") member[part] = patched(member[part]);
      Object.defineProperty(holder, name, member);
    }
  }

  function patchAll() {
    isPatched = true;
    const prototypeOf = (/** @type {string} */ name) => Reflect.get(globalThis, name).prototype;
    for (const prototype of INTERFACES.map(prototypeOf))
      patch(prototype, Object.getOwnPropertyNames(prototype));
    for (const name of CONTROLS) patch(prototypeOf(`HTML${name}Element`), ["form"]);
    patch(globalThis, ["getComputedStyle"]);
    globalThis.FormData = new Proxy(FormData, { construct: (kind, args) => new kind(...args.map(real)) });
    Inventory.replaceForms(standInFor);
  }

  /** Scripts also ask any element for what only a field has. @param {string | null} name */
  const isMember = (name) =>
    !!name &&
    (name in HTMLFormElement.prototype ||
      name in HTMLInputElement.prototype ||
      name in HTMLSelectElement.prototype);

  /** @param {Element} element */
  function hidesMember(element) {
    if (element instanceof HTMLFormElement) return false;
    if (!isMember(element.getAttribute("name")) && !isMember(element.getAttribute("id"))) return false;
    if (Reflect.get(element, "form") || element.hasAttribute("form")) return true;
    return (element.localName === "img" || element.localName.includes("-")) && !!element.closest("form");
  }

  /** @param {Element | Document | ShadowRoot} scope */
  function search(scope) {
    if (isPatched) return;
    const { querySelectorAll } = scope instanceof Element ? Element.prototype : scope;
    const isHiding = scope instanceof Element && hidesMember(scope);
    if (isHiding || [...querySelectorAll.call(scope, CANDIDATES)].some(hidesMember)) patchAll();
  }

  return {
    real,
    search,
    /** For a root whose changes will be passed to `absorb`. @param {Document | ShadowRoot} root */
    searchOnce(root) {
      if (searched.has(root)) return;
      searched.add(root);
      search(root);
    },
    /** @param {MutationRecord[]} records */
    absorb(records) {
      for (const { target, attributeName, addedNodes } of records) {
        if (isPatched) return;
        if (target instanceof Element && /^(name|id|form)$/.test(attributeName ?? "") && hidesMember(target))
          patchAll();
        for (const added of addedNodes) if (added instanceof Element) search(added);
      }
    },
    forget() {
      searched = new WeakSet();
    },
  };
})();
