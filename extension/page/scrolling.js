/**
 * Scrolling that changes no value. A wheel steps number fields, sliders and widgets of the page's own,
 * so a box that the browser scrolls is moved without one. Only what scrolls by script gets a wheel.
 */
const Scrolling = (() => {
  const STEPPERS = "[role=slider], [role=spinbutton]";
  const FIELDS = `input, select, textarea, [role=combobox], ${STEPPERS}`;
  const LISTS =
    "[role=list], [role=listbox], [role=grid], [role=tree], [role=treegrid], [role=log], [role=feed]";
  /** In pixels. Nothing lower is a list, and nothing larger is a single control. */
  const [LOWEST_LIST, LARGEST_CONTROL] = [48, 300];
  const [FEWEST_LINES, LONGEST_LABEL] = [3, 40];
  const [COLUMNS, ROWS] = [16, 10];
  const MOST_LAYERS = 10;
  /** In case the scroll is never ended. It must outlast a wheel that a busy browser delivers late. */
  const LIFETIME = 30_000;
  const MOST_SHIELDS = 200;

  /** @type {Animation[]} */
  let shields = [];

  /** @param {Element} element @param {boolean} sideways */
  function overflowOf(element, sideways) {
    const style = getComputedStyle(element);
    return sideways ? style.overflowX : style.overflowY;
  }

  /** @param {Element} element @param {boolean} sideways */
  const overflows = (element, sideways) =>
    sideways ? element.scrollWidth > element.clientWidth : element.scrollHeight > element.clientHeight;

  /** @param {Element} element @param {boolean} sideways */
  const scrolls = (element, sideways) =>
    overflows(element, sideways) && /auto|scroll/.test(overflowOf(element, sideways));

  /** @param {Element} element @param {boolean} sideways */
  const hidesPart = (element, sideways) =>
    overflows(element, sideways) && /hidden|clip/.test(overflowOf(element, sideways));

  /** The element whose `overflow` is the page's. */
  function viewportOwner() {
    const root = document.documentElement;
    return getComputedStyle(root).overflow === "visible" ? (document.body ?? root) : root;
  }

  /** @param {Element[]} chain @param {(element: Element) => boolean} test */
  const above = (chain, test) => chain.slice(chain.findLastIndex(test) + 1);

  /** The box that the browser scrolls for an element or, with none, for the page. @param {Element | null} element @param {boolean} sideways */
  function boxOf(element, sideways) {
    const [root, owner] = [document.documentElement, viewportOwner()];
    const { maxX, maxY } = Aim.scrollPosition(root);
    const pageScrolls = (sideways ? maxX : maxY) > 0 && !/hidden|clip/.test(overflowOf(owner, sideways));
    const start = element ?? (pageScrolls ? root : Tree.at({ x: innerWidth / 2, y: innerHeight / 2 }));
    // A picker's drum scrolls natively, and where it stops is its value.
    const chain = above(Tree.lineage(start), (part) => part.matches(STEPPERS));
    return chain.find((box) => box !== owner && scrolls(box, sideways)) ?? root;
  }

  /** @param {Element} box @param {boolean} sideways @param {number} delta */
  function canMove(box, sideways, delta) {
    const isPage = box === document.documentElement;
    if (isPage && /hidden|clip/.test(overflowOf(viewportOwner(), sideways))) return false;
    const { x, y, maxX, maxY } = Aim.scrollPosition(box);
    const [at, range] = sideways ? [x, maxX] : [y, maxY];
    const { direction, flexDirection } = getComputedStyle(box);
    const isReversed = sideways
      ? (direction === "rtl") !== (flexDirection === "row-reverse")
      : flexDirection === "column-reverse" && !isPage;
    // A box that runs backwards counts from minus its range to zero.
    const start = isReversed || at < 0 ? -range : 0;
    return delta < 0 ? at > start : at < start + range;
  }

  /** A stepper, or the small wrapper of a field or of a pair of arrows. @param {Element} element */
  function isControl(element) {
    if (element.matches(STEPPERS)) return true;
    const isPage = element === document.body || element === document.documentElement;
    if (isPage || element.getBoundingClientRect().height > LARGEST_CONTROL) return false;
    if (element.matches("input, select, textarea")) return true;
    const text = (element.textContent ?? "").replace(/\s/g, "");
    return text.length < LONGEST_LABEL && !!element.querySelector(`${FIELDS}, button`);
  }

  /** Whether a script might scroll it. @param {Element} element @param {boolean} sideways */
  function isSurface(element, sideways) {
    const isPage = element === document.body || element === document.documentElement;
    const { width, height } = element.getBoundingClientRect();
    if (!isPage && (sideways ? width < LARGEST_CONTROL / 2 : height < LOWEST_LIST)) return false;
    if (element.matches(FIELDS)) return false;
    // A small drawing may be a dial.
    if (element.matches("canvas, svg")) return width >= LARGEST_CONTROL;
    if (element.matches(LISTS) || hidesPart(element, sideways)) return true;
    // Its listener may step the focused field, wherever the pointer is.
    const focused = Tree.focused();
    if (focused?.matches(FIELDS) && Tree.lineage(focused).includes(element)) return false;
    if (isPage) return true;
    const lines = Editors.drawnText(element).split("\n");
    return lines.filter((line) => /[\p{L}\p{N}]/u.test(line)).length >= FEWEST_LINES;
  }

  /** Lets the pointer through all that lies on the surface, with no change to the DOM. @param {Element} surface @param {Point} point */
  function lay(surface, point) {
    // By the time the wheel arrives, another of its parts may be under the pointer.
    for (const part of [...surface.children].slice(0, MOST_SHIELDS))
      shields.push(part.animate({ pointerEvents: ["none", "none"] }, LIFETIME));
    for (let layer = 0; layer < MOST_LAYERS; layer++) {
      const chain = Tree.lineage(Tree.at(point));
      const depth = chain.indexOf(surface);
      if (depth <= 0) return depth === 0;
      for (const part of new Set([chain[0], chain[depth - 1]]))
        shields.push(part.animate({ pointerEvents: ["none", "none"] }, LIFETIME));
    }
    return false;
  }

  function end() {
    for (const shield of shields) shield.cancel();
    shields = [];
  }

  /**
   * The box to scroll and, where only a wheel may do it, the point at which that reaches no control.
   * @param {Element | null} element @param {{deltaX: number, deltaY: number}} gesture
   * @returns {{box: Element, point?: Point}}
   */
  function begin(element, { deltaX, deltaY }) {
    const [root, sideways] = [document.documentElement, deltaX !== 0];
    const named = element === root || element === document.body ? null : element;
    const box = boxOf(named, sideways);
    const moves = canMove(box, sideways, deltaX || deltaY);
    if (moves && (!named || named === box || isControl(named))) return { box };
    // Bringing a mere part of the box into view would undo the last scroll.
    const find = named && named !== box && hidesPart(named, sideways) ? Aim.reach : Aim.spotInView;
    const point = named ? find(named).point : { x: innerWidth / 2, y: innerHeight / 2 };
    if (!point) return { box };
    const chain = Tree.lineage(Tree.at(point));
    const inside = chain.slice(0, chain.indexOf(box) + (moves ? 0 : 1));
    const takesWheel = (/** @type {Element} */ part) =>
      isControl(part) || part.localName === "iframe" || (part !== box && scrolls(part, sideways));
    const surface = above(inside, takesWheel).find((part) => isSurface(part, sideways));
    return surface && lay(surface, point) ? { box, point } : { box };
  }

  /** @param {Element} box @param {{deltaX: number, deltaY: number}} gesture */
  const move = (box, { deltaX, deltaY }) =>
    Aim.scrollable(box).scrollBy({ left: deltaX, top: deltaY, behavior: "instant" });

  /** What shows at an even spread of points over an element, and all around that within it. @param {Element} element */
  function partsShownIn(element) {
    const isPage = element === document.documentElement || element === document.body;
    const box = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : element.getBoundingClientRect();
    const { left, top, right, bottom } = Aim.shownPart(element, box) ?? box;
    /** How many of the points lie on each. @type {Map<Element, number>} */
    const parts = new Map();
    for (let spot = 0; spot < COLUMNS * ROWS; spot++) {
      const x = left + ((right - left) * ((spot % COLUMNS) + 0.5)) / COLUMNS;
      const y = top + ((bottom - top) * (Math.floor(spot / COLUMNS) + 0.5)) / ROWS;
      const chain = Tree.lineage(Tree.at({ x, y }));
      const inside = chain.slice(0, Math.max(chain.indexOf(element), 0));
      for (const part of above(inside, (link) => link.matches(FIELDS)))
        parts.set(part, (parts.get(part) ?? 0) + 1);
    }
    parts.delete(document.body);
    return [...parts].sort(([, one], [, other]) => other - one).map(([part]) => part);
  }

  /**
   * The boxes in view in an element that may scroll that way, the largest first.
   * @param {Element} element @param {Protocol.ScrollableParts} request
   */
  function partsOf(element, { sideways }) {
    const parts = partsShownIn(element);
    const hidesMuch = (/** @type {Element} */ part) =>
      sideways ? part.scrollWidth > part.clientWidth * 1.5 : part.scrollHeight > part.clientHeight * 1.5;
    const sure = parts.filter(
      (part) =>
        scrolls(part, sideways) ||
        (hidesPart(part, sideways) && hidesMuch(part) && isSurface(part, sideways)),
    );
    const possible = (/** @type {Element} */ part) =>
      part.localName === "iframe" || (part.matches(`${LISTS}, canvas`) && isSurface(part, sideways));
    const found = sure.length ? sure : parts.filter(possible);
    // Of a list and the box that clips it, the inner one takes the wheel.
    return found
      .filter(
        (part) => scrolls(part, sideways) || !found.some((other) => other !== part && part.contains(other)),
      )
      .map(Inventory.idOf);
  }

  return { boxOf, begin, move, end, partsOf };
})();
