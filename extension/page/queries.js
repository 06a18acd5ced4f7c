/** Questions about the page that the inventory cannot answer: selectors, geometry and focus. */
const Queries = (() => {
  /** Where a link of a chain looks: in each element's shadow root, or else in it. @param {number[]} [nodes] */
  const scopesOf = (nodes) =>
    nodes?.map(Inventory.elementOf).map((element) => Tree.shadowOf(element) ?? element) ?? [document];

  /** @param {Document | ShadowRoot | Element} scope @param {string} selector @returns {Element[]} */
  function pierce(scope, selector) {
    if (scope === document) return Inventory.select(selector);
    const roots = [...scope.querySelectorAll("*")].flatMap((element) => Tree.shadowOf(element) ?? []);
    return [...scope.querySelectorAll(selector), ...roots.flatMap((root) => pierce(root, selector))];
  }

  /** @param {{kind?: "css" | "pierce", selector: string, within?: number[]}} request */
  function matching({ kind, selector, within }) {
    // Escapes could spell "value" in other ways.
    const probesValues = /\[[^\]=]*(value|\\)/i.test(selector);
    if (probesValues && Inventory.select("input[value]:not([value=''])").some(Secrets.holdsOne)) {
      throw new PageFault(
        "invalid",
        "This page holds a password, so selectors may not test values. Use a ref.",
      );
    }
    const scopes = scopesOf(within);
    try {
      return scopes
        .flatMap((scope) =>
          kind === "css" ? [...scope.querySelectorAll(selector)] : pierce(scope, selector),
        )
        .map(Inventory.idOf);
    } catch {
      throw new PageFault(
        "invalid",
        "That is no valid CSS selector. Use plain CSS, aria/, text/, xpath/, or `find` with a `query`.",
      );
    }
  }

  /** @param {Element} element */
  function boxOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height].map(Math.round);
  }

  /** @param {Point} point */
  function at(point) {
    const element = Tree.at(point);
    if (!element) return null;
    if (!/^i?frame$/.test(element.localName)) return { node: Inventory.idOf(element), point };
    const { x, y, scale } = Aim.frameGeometry(element);
    return { node: Inventory.idOf(element), point: { x: (point.x - x) / scale, y: (point.y - y) / scale } };
  }

  /** @param {Spot} spot */
  const wireSpot = ({ cover, ...spot }) => ({ ...spot, cover: cover && Inventory.idOf(cover) });

  /**
   * What would happen if the element were used, and what stands in the way. Changes nothing.
   * With `guard`, the same facts are checked once more as the input lands.
   * @param {Element} element
   * @param {{use: "press" | "enter" | "other", pointer: boolean, point?: Point, guard?: {row: number | null, stakes: boolean, ignored: string}}} request
   */
  function inspect(element, { use, pointer, point, guard }) {
    Names.forgetLabels();
    /** @param {Spot} spot */
    const look = (spot) => {
      const hit = (spot.point && Tree.at(spot.point)) || element;
      const stakes = () => Stakes.of(hit.isConnected ? hit : element, use);
      if (guard) {
        const row = guard.row ? Inventory.elementOf(guard.row) : null;
        Guard.arm(element, row, guard.stakes ? stakes : () => null, guard.ignored);
      }
      const activated = Stakes.activatedBy(hit);
      const disabled = [element, activated, element.closest("button") ?? element].some(Records.isDisabled);
      const inert = Tree.lineage(element).some((part) => part.hasAttribute("inert"));
      return { ...wireSpot(spot), ...stakes(), disabled, inert, activated: Inventory.idOf(activated) };
    };
    if (point || !pointer) return look({ point, untried: !point });
    return Aim.rehearse(element, look);
  }

  /** @param {Element} element */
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

  return { scopesOf, matching, boxOf, at, inspect, aim, wireSpot, viewport };
})();
