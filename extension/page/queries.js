/** Finding and measuring elements on request. */

/** Questions about the page that the inventory cannot answer: selectors, geometry and focus. */
const Queries = (() => {
  /** Where a link of a chain looks: in each element's shadow root, or else in it. @param {number[] | null} nodes */
  const scopesOf = (nodes) =>
    nodes?.map(Inventory.elementOf).map((element) => Tree.shadowOf(element) ?? element) ?? [document];

  /** @param {Document | ShadowRoot | Element} scope @param {string} selector @returns {Element[]} */
  function pierce(scope, selector) {
    if (scope === document) return Inventory.select(selector);
    const roots = [...scope.querySelectorAll("*")].flatMap((element) => Tree.shadowOf(element) ?? []);
    return [...scope.querySelectorAll(selector), ...roots.flatMap((root) => pierce(root, selector))];
  }

  /** @param {SafeSearch} search */
  function matching({ kind, selector, within, given }) {
    // Escapes could spell "value" in other ways.
    const probesValues = /\[[^\]=]*(value|\\)/i.test(given);
    if (probesValues && Inventory.select("input[value]:not([value=''])").some(Secrets.holdsOne)) {
      throw new PageFault(
        "invalid",
        "This page holds a password, so selectors may not test values. Use a ref.",
      );
    }
    const scopes = scopesOf(within);
    try {
      const found = scopes.flatMap((scope) =>
        kind === "css" ? [...scope.querySelectorAll(selector)] : pierce(scope, selector),
      );
      return [...new Set(found.map(Surfaces.standIn))].map(Inventory.idOf);
    } catch {
      throw new PageFault(
        "invalid",
        "That is no valid CSS selector. Use plain CSS, aria/, text/, xpath/, or `find` with a `query`.",
      );
    }
  }

  /** The matches, or for an XPath the copy to run it on. @param {SafeSearch} search */
  const beginSearch = (search) => (search.kind === "xpath" ? XPath.copyForXPath(search) : matching(search));

  /** @param {Element} element */
  function boxOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height].map(Math.round);
  }

  /** @param {Point} point */
  function at(point) {
    const element = Tree.at(point);
    if (!element) return null;
    if (!/^i?frame$/.test(element.localName))
      return { node: Inventory.idOf(Surfaces.standIn(element)), point };
    const { x, y, scale } = Aim.frameGeometry(element);
    return { node: Inventory.idOf(element), point: { x: (point.x - x) / scale, y: (point.y - y) / scale } };
  }

  /** @param {Spot} spot @returns {NodeSpot} */
  const wireSpot = ({ cover, taker, isTaken, ...spot }) => ({
    ...spot,
    cover: cover && Inventory.idOf(cover),
  });

  /**
   * What would happen if the element were used, and what stands in the way. Changes nothing.
   * With `guard`, the same facts are checked once more as the input lands.
   * @param {Element} element
   * @param {Protocol.InspectTarget} request
   */
  function inspect(element, { use, pointer, point, guard, nearby }) {
    Names.forgetLabels();
    /** @param {Spot} spot */
    const look = (spot) => {
      const hit = (spot.point && Tree.at(spot.point)) || element;
      const details = () => TargetDetails.of(hit.isConnected ? hit : element, use);
      if (guard) {
        const row = guard.row ? Inventory.elementOf(guard.row) : null;
        const context = () => guard.context.map((part) => TargetDetails.relationTo(element, part));
        Guard.arm(element, row, () => [context(), guard.details && details()], guard);
      }
      const activated = TargetDetails.activatedBy(hit);
      const disabled = [element, activated, element.closest("button") ?? element].some(Records.isDisabled);
      const inert = Tree.lineage(element).some((part) => part.hasAttribute("inert"));
      const { point, cover, untried } = wireSpot(spot);
      const ticking = nearby?.filter((node) => ticksBeside(element, node));
      const state = { disabled, inert, ticking, activated: Inventory.idOf(activated) };
      const withholds =
        !!guard && Inventory.fields().some((field) => !field.value && field.matches(":autofill"));
      const takenBy = spot.isTaken && spot.taker ? Inventory.idOf(spot.taker) : undefined;
      return { point, cover, untried, takenBy, withholds, ...details(), ...state };
    };
    if (point || !pointer) return look({ point: point ?? undefined, untried: !point });
    return Aim.rehearse(element, look);
  }

  /** A ticker may be drawn anew each time, and is then known by its box. @param {Element} target @param {number} node */
  function ticksBeside(target, node) {
    const element = Inventory.entries.get(node)?.element;
    const around = element ? Tree.lineage(element).filter((part) => !part.contains(target)) : [];
    return !!element && [element, ...around].some(Rhythm.isTicking);
  }

  /** @param {Element} element @returns {NodeSpot} */
  function aim(element) {
    Names.forgetLabels();
    const spot = Aim.reach(element);
    const parent = !spot.point && !Tree.isVisible(element) && Aim.hoverParentOf(element);
    return parent ? { ...wireSpot(Aim.reach(parent)), revealing: true } : wireSpot(spot);
  }

  function viewport() {
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (
      performance.getEntriesByType("navigation")
    );
    const position = Aim.scrollPosition(document.documentElement);
    return { ...position, width: innerWidth, height: innerHeight, status: navigation?.responseStatus ?? 0 };
  }

  /** The part of `holder` that `wanted` has keys for. @param {any} holder @param {unknown} wanted @returns {unknown} */
  function excerpt(holder, wanted) {
    if (!(holder instanceof Object)) return holder;
    if (!(wanted instanceof Object)) return {};
    const isSecret = holder instanceof Element && Secrets.holdsOne(holder);
    const entries = Object.entries(wanted).map(([key, inner]) => {
      const value = excerpt(holder[key], inner);
      return [key, isSecret && value && /value|html|text/i.test(key) ? Secrets.MASK : value];
    });
    return Object.fromEntries(entries);
  }

  return { excerpt, scopesOf, beginSearch, boxOf, at, inspect, aim, wireSpot, viewport };
})();

/** Which elements are in view. Measuring every control of a large page is slow, so that answer is kept. */
const Viewport = (() => {
  /** @type {{stamp: string, entries: Entry[], places: string} | null} */
  let kept = null;

  /** @param {Entry[]} entries */
  const placesOf = (entries) => entries.map(({ element }) => Queries.boxOf(element)).join();

  /** @param {boolean} controlsOnly */
  function measure(controlsOnly) {
    const found = [];
    for (const entry of Inventory.entries.values())
      if (entry.look && (entry.notable || !controlsOnly) && Aim.isInView(entry.element)) found.push(entry);
    return found;
  }

  function controls() {
    const stamp = Inventory.layoutStamp();
    // Scrolling a box needs no layout, and its event waits for the next frame.
    if (!stamp || kept?.stamp !== stamp || kept.places !== placesOf(kept.entries)) {
      const entries = measure(true);
      kept = { stamp, entries, places: placesOf(entries) };
    }
    return kept.entries;
  }

  return {
    /** @param {Protocol.InView} request */
    inView: ({ controlsOnly }) => (controlsOnly ? controls() : measure(false)).map(({ id }) => id),
  };
})();

/** XPath can spell out any text letter by letter, so it runs on a copy of the page with its secrets masked. */
const XPath = (() => {
  const TEXTLESS = /^(script|style|noscript|iframe)$/;

  /** @typedef {{scopes: Node[], originals: Map<Node, Element>, texts: (Text | Attr)[][]}} Copy */
  /** @type {Map<number, Copy>} */
  const copies = new Map();
  let lastCopy = 0;

  /** @param {Node} source @param {Node} parent @param {Copy} copy @param {Map<Node, Node>} twins */
  function copyChildren(source, parent, copy, twins) {
    const inert = parent.ownerDocument ?? /** @type {Document} */ (parent);
    const keepsText = !(source instanceof Element && TEXTLESS.test(source.localName));
    for (const child of source.childNodes) {
      if (child instanceof Text && keepsText) {
        // A framework may split a secret over adjacent nodes, so these are masked as one.
        if (!(parent.lastChild instanceof Text)) copy.texts.push([]);
        copy.texts.at(-1)?.push(parent.appendChild(inert.createTextNode(child.data)));
      } else if (child instanceof Element) {
        const twin = parent.appendChild(inert.importNode(child));
        for (const [name, value] of Object.entries(Records.attributesOf(child))) {
          const attribute = twin.getAttributeNode(name);
          if (attribute) copy.texts.push([Object.assign(attribute, { value })]);
        }
        copy.originals.set(twin, child);
        twins.set(child, twin);
        if (!Secrets.holdsOne(child) && !Secrets.isDotted(getComputedStyle(child)))
          copyChildren(child, twin, copy, twins);
      }
    }
  }

  /** @param {Node} root A document or a shadow root. @param {Copy} copy @param {Map<Node, Node>} twins */
  function copyTree(root, copy, twins) {
    // A document with no window loads nothing and runs nothing.
    const inert = document.implementation.createHTMLDocument();
    inert.replaceChildren();
    const twin = root === document ? inert : inert.appendChild(inert.createElement("html"));
    twins.set(root, twin);
    copyChildren(root, twin, copy, twins);
  }

  return {
    /** Answers with every text in the copy, for the worker to mask. @param {{within: number[] | null}} request */
    copyForXPath({ within }) {
      /** @type {Copy} */
      const copy = { scopes: [], originals: new Map(), texts: [] };
      const twins = new Map();
      for (const scope of Queries.scopesOf(within)) {
        if (!twins.has(scope.getRootNode())) copyTree(scope.getRootNode(), copy, twins);
        if (twins.has(scope)) copy.scopes.push(twins.get(scope));
      }
      copies.set(++lastCopy, copy);
      /** @type {[string, string][]} */
      const texts = copy.texts.map((nodes) => [
        nodes[0] instanceof Attr ? nodes[0].name : "",
        nodes.map((node) => node.nodeValue).join(""),
      ]);
      return { copy: lastCopy, texts };
    },
    /** @param {{copy: number, masked: [number, string][], path: string}} request */
    runXPath({ copy, masked, path }) {
      const { scopes, originals, texts } = /** @type {Copy} */ (copies.get(copy));
      copies.delete(copy);
      for (const [place, text] of masked) {
        for (const [position, node] of texts[place].entries()) node.nodeValue = position ? "" : text;
      }
      try {
        const expression = new XPathEvaluator().createExpression(path);
        return scopes.flatMap((scope) => {
          const found = expression.evaluate(scope, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
          const nodes = Array.from({ length: found.snapshotLength }, (_, place) => found.snapshotItem(place));
          const elements = nodes.map((node) => (node instanceof Text ? node.parentNode : node));
          const real = elements.flatMap((node) => (node && originals.get(node)) ?? []);
          return real.map(Surfaces.standIn).map(Inventory.idOf);
        });
      } catch {
        throw new PageFault("invalid", "That is no valid XPath to elements. Try xpath///button[@id='save'].");
      }
    },
  };
})();
