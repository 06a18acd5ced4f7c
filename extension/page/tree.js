/** The page as it renders: one tree through open and closed shadow roots and their slots. */
const Tree = (() => {
  const SHADOW_HOSTS = new Set(
    "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
  );

  const AS_SEEN = { visibilityProperty: true };

  const { openOrClosedShadowRoot } = chrome.dom;

  /** By host, while all are known. @type {Map<Element, ShadowRoot> | null} */
  let census = null;

  /** @param {Element} element @returns {ShadowRoot | null} */
  function shadowOf(element) {
    if (census) return census.get(element) ?? null;
    const tag = element.localName;
    if (!(SHADOW_HOSTS.has(tag) || tag.includes("-")) || !(element instanceof HTMLElement)) return null;
    const shadow = openOrClosedShadowRoot(element) ?? null;
    if (shadow) FormMembers.searchOnce(shadow);
    return shadow;
  }

  /** Finds every shadow root first, for work that changes nothing. @param {(scopes: ParentNode[]) => void} work */
  function withAllScopes(work) {
    const found = new Map();
    /** @type {ParentNode[]} */
    const scopes = [document];
    for (const scope of scopes) {
      // A form hosts none, and its fields may hide its members.
      const all = scope.querySelectorAll(":not(form)");
      for (let index = 0, count = all.length; index < count; index++) {
        const shadow = shadowOf(all[index]);
        if (shadow) found.set(all[index], shadow);
        if (shadow) scopes.push(shadow);
      }
    }
    census = found;
    try {
      work(scopes);
    } finally {
      census = null;
    }
  }

  /** @param {Node} node */
  function lightChildren(node) {
    const children = [];
    for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
    return children;
  }

  /** @param {Node} node */
  const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;

  /**
   * Elements that no slot shows come last, so that each element has exactly one place.
   * @param {Element} element @param {ShadowRoot | null} shadow @returns {Node[]}
   */
  function childrenOf(element, shadow = shadowOf(element)) {
    if (shadow) {
      const slotted = new Set([...shadow.querySelectorAll("slot")].flatMap((slot) => slot.assignedNodes()));
      return [...lightChildren(shadow), ...[...element.children].filter((child) => !slotted.has(child))];
    }
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const own = lightChildren(element);
    return assigned.length ? [...assigned, ...own.filter(isElement)] : own;
  }

  /** @param {Node} node @returns {Element | null} */
  function parentOf(node) {
    const parent = node.parentNode;
    if (parent instanceof ShadowRoot) return parent.host;
    if (!(parent instanceof Element)) return null;
    const slots = shadowOf(parent)?.querySelectorAll("slot") ?? [];
    return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
  }

  /** The element, then its ancestors. @param {Element | null} element */
  function lineage(element) {
    const chain = [];
    for (let current = element; current; current = parentOf(current)) chain.push(current);
    return chain;
  }

  /** @param {(root: Document | ShadowRoot) => Element | null} pick */
  function deepest(pick) {
    let found = pick(document);
    for (;;) {
      const shadow = found && shadowOf(found);
      const inner = shadow && pick(shadow);
      if (!inner || inner.getRootNode() !== shadow) return found;
      found = inner;
    }
  }

  /** @param {Element} element @returns {boolean} */
  function isVisible(element) {
    if (element.checkVisibility(AS_SEEN)) return true;
    // These have no box of their own, yet show whenever their parent does.
    const inSelect = /^opt(ion|group)$/.test(element.localName);
    const style = getComputedStyle(element);
    const shows = inSelect ? style.display !== "none" : style.display === "contents";
    const parent = shows && style.visibility === "visible" && parentOf(element);
    return !!parent && isVisible(parent);
  }

  return {
    shadowOf,
    withAllScopes,
    childrenOf,
    lineage,
    isVisible,
    /** @param {Point} point */
    at: ({ x, y }) => deepest((root) => root.elementFromPoint(x, y)),
    focused: () => deepest((root) => root.activeElement),
    /** Resolves after the next paint, or soon anyway where a hidden frame never paints. */
    nextFrame: () =>
      new Promise((resolve) => {
        const timer = setTimeout(resolve, 100);
        requestAnimationFrame(() => {
          clearTimeout(timer);
          scheduler.postTask(() => resolve(undefined));
        });
      }),
  };
})();
