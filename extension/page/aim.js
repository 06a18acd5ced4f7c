/** Finds the point at which a pointer reaches an element, scrolling it clear if need be. */
const Aim = (() => {
  const SPOTS = [0.5, 0.2, 0.8, 0.05, 0.95];
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, label, [role=button], [role=link], [onclick]";
  /** @type {ScrollLogicalPosition[]} */
  const ALIGNMENTS = ["center", "end", "start"];

  const GROUPS = "ul, ol, [role=group], [role=list], [role=menu], [role=rowgroup]";
  /** How many nodes are searched for an element's first words. */
  const LOOKED_AT = 300;

  /** The part of a box that the viewport and the boxes around the element show. @param {Element} element @param {Edges} box @returns {Edges | null} */
  function shownPart(element, box) {
    /** @param {Edges} one @param {Edges} other */
    const within = (one, other) => {
      const [left, top] = [Math.max(one.left, other.left), Math.max(one.top, other.top)];
      const [right, bottom] = [Math.min(one.right, other.right), Math.min(one.bottom, other.bottom)];
      return right > left && bottom > top ? { left, top, right, bottom } : null;
    };
    let part = within(box, { left: 0, top: 0, right: innerWidth, bottom: innerHeight });
    for (const around of Tree.lineage(element).slice(1)) {
      if (!part || around === document.body) break;
      // What is positioned may lie outside a box that clips the rest. A hit test has the last word.
      if (getComputedStyle(around).overflow !== "visible")
        part = within(part, around.getBoundingClientRect()) ?? part;
    }
    return part;
  }

  /** The middle first. @param {Element} element @param {Iterable<DOMRect>} rects @returns {Generator<Point>} */
  function* pointsIn(element, rects) {
    for (const rect of rects) {
      const part = shownPart(element, rect);
      if (!part) continue;
      const { left, top, right, bottom } = part;
      for (const down of SPOTS)
        for (const across of SPOTS)
          yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
    }
  }

  /** @param {Node} node */
  function rectsOfContent(node) {
    const range = new Range();
    range.selectNodeContents(node);
    return [...range.getClientRects()].filter((rect) => rect.width && rect.height);
  }

  /** @param {Element} element @returns {Generator<Point>} */
  function* pointsOn(element) {
    // A link around floated content has no area of its own.
    const own = [...element.getClientRects()].filter((rect) => rect.width && rect.height);
    yield* pointsIn(element, own.length ? own : rectsOfContent(element));
    // A wire, or a shape with no fill, takes the pointer only on its stroke.
    if (!(element instanceof SVGGeometryElement && Tree.isVisible(element))) return;
    const length = element.getTotalLength();
    for (const share of length ? SPOTS : []) {
      const { x, y } = element.getPointAtLength(length * share).matrixTransform(element.getScreenCTM() ?? {});
      yield { x, y };
    }
  }

  /** The first words that an element shows, and the elements that hold them, innermost first. @param {Element} element */
  function captionOf(element) {
    /** @type {[Node, Element][]} */
    const stack = [[element, element]];
    for (let seen = 0, next = stack.pop(); next && seen < LOOKED_AT; seen++, next = stack.pop()) {
      const [node, parent] = next;
      if (node instanceof Element) {
        const children = Tree.isVisible(node) ? Tree.childrenOf(node).slice(0, LOOKED_AT) : [];
        for (const child of children.reverse()) stack.push([child, node]);
      } else if (node instanceof Text && /[\p{L}\p{N}]/u.test(node.data) && rectsOfContent(node).length)
        return { text: node, parent, holders: Tree.lineage(parent) };
    }
    return null;
  }

  /** Of one kind, as two items of a list are. @param {Element} one @param {Element} other */
  const areAlike = (one, other) =>
    one.localName === other.localName && one.classList[0] === other.classList[0];

  /**
   * Whether a part of an element takes a click for itself: a control, or an item that is nested in it.
   * @param {Element} part @param {Element} element @param {() => ReturnType<typeof captionOf>} caption
   */
  function isOwnTarget(part, element, caption) {
    const role = Roles.of(part);
    if (part.matches(CONTROLS) || Roles.WIDGETS.has(role)) return true;
    if (/^(listitem|row|article)$/.test(role) && role === Roles.of(element)) return true;
    const isControl = Inventory.has(part) && Inventory.entries.get(Inventory.idOf(part))?.isControl;
    const mayBe = isControl || part.matches(GROUPS) || (!!part.classList[0] && areAlike(part, element));
    // The line that bears an item's name is the item, whatever listens on it.
    return mayBe && caption()?.holders.includes(part) === false;
  }

  /**
   * Words that let the pointer through, as a diagram's do, leave the click to the shape that they are written on.
   * @param {{text: Text, parent: Element}} words @param {Element} element
   */
  function backdropOf({ text, parent }, element) {
    if (getComputedStyle(parent).pointerEvents !== "none") return undefined;
    return pointsIn(parent, rectsOfContent(text)).find((point) => {
      const chain = Tree.lineage(Tree.at(point));
      const isPlain = (/** @type {Element} */ part) =>
        !part.matches(CONTROLS) && !Roles.WIDGETS.has(Roles.of(part)) && !areAlike(part, element);
      return chain.includes(element) && chain.slice(0, chain.indexOf(element)).every(isPlain);
    });
  }

  /** What a click may land on to reach an element: itself, or a label of its. @param {Element} element */
  const surfacesOf = (element) => [element, ...Names.labelsOf(element)];

  /** A point on the element itself or, failing that, on something in it. @param {Element} element @returns {Spot} */
  function spotInView(element) {
    const surfaces = surfacesOf(element);
    /** @type {ReturnType<typeof captionOf> | undefined} */
    let found;
    function caption() {
      if (found === undefined) found = captionOf(element);
      return found;
    }
    /** The first point on each thing in it that takes clicks. @type {Map<Element, Point>} */
    const takers = new Map();
    /** @type {Element | undefined} */
    let cover;
    /** @param {Point} point */
    function isOwn(point) {
      const chain = Tree.lineage(Tree.at(point));
      const depth = chain.findIndex((link) => surfaces.includes(link));
      if (depth < 0) cover ??= chain[0];
      const inner = chain.slice(0, Math.max(depth, 0));
      const taker = inner.find((link) => isOwnTarget(link, element, caption));
      if (taker && !takers.has(taker)) takers.set(taker, point);
      return depth >= 0 && !taker;
    }
    let hasTriedCaption = false;
    for (const surface of surfaces) {
      for (const point of pointsOn(surface)) {
        if (isOwn(point)) return { point };
        // A person aims at an item's name, not at the gaps between its children.
        const words = takers.size && !hasTriedCaption && caption();
        if (!words) continue;
        hasTriedCaption = true;
        const onWords = pointsIn(words.parent, rectsOfContent(words.text)).find(isOwn);
        if (onWords) return { point: onWords };
        const onBackdrop = backdropOf(words, element);
        if (onBackdrop) return { point: onBackdrop };
        const face = [...takers.keys()].find((taker) => words.holders.includes(taker));
        if (face && isFaceOf(face, element)) return { point: takers.get(face) };
      }
    }
    const named = [...takers.keys()].find((taker) => caption()?.holders.includes(taker));
    const [taker] = named ? [named] : takers.keys();
    if (!taker) return { cover };
    const isItem =
      /^(treeitem|option|row|listitem|tab|menuitem\w*)$/.test(Roles.of(taker)) || areAlike(taker, element);
    // A wrapper stands for the one control that fills it or names it, but not for one item of several.
    const isTaken = isItem
      ? takers.size > 1 || Roles.of(taker) === Roles.of(element)
      : takers.size > 1 && !named;
    return { point: takers.get(taker), taker, isTaken, cover };
  }

  /** An item of a tree or a menu is often pressed by the link or the button that names it. @param {Element} control @param {Element} element */
  const isFaceOf = (control, element) =>
    /^(treeitem|menuitem|tab|option)$/.test(Roles.of(element)) && /^(link|button)$/.test(Roles.of(control));

  /** Whether scrolling would find no better one. @param {Element} element @param {Spot} spot */
  function isGood(element, { point, taker }) {
    if (!point || !taker) return !!point;
    const words = captionOf(element);
    return !words || words.holders.includes(taker);
  }

  /** @param {Element} element @param {Spot} inView @returns {Spot} */
  function spotByScrolling(element, inView) {
    const surface = surfacesOf(element).find(Tree.isVisible) ?? element;
    let { cover } = inView;
    for (const [index, block] of ALIGNMENTS.entries()) {
      surface.scrollIntoView({ block, inline: index ? block : "nearest", behavior: "instant" });
      const spot = spotInView(element);
      if (isGood(element, spot)) return { ...spot, scrolled: true };
      cover = index ? (cover ?? spot.cover) : (spot.cover ?? cover);
    }
    // A bar that sticks to the top hides the head of what is taller than the view.
    const words = captionOf(element)?.parent;
    if (words && words !== element) centre(words);
    const spot = spotInView(element);
    return spot.point ? { ...spot, scrolled: true } : { cover };
  }

  /** @param {Element} element @returns {Spot} */
  function reach(element) {
    const spot = spotInView(element);
    return isGood(element, spot) ? spot : spotByScrolling(element, spot);
  }

  /** Runs `look`, which may scroll the element into view, and puts that back. @template T @param {Element} element @param {() => T} look */
  function unscrolled(element, look) {
    const saved = Tree.lineage(element).map((box) => ({ box, left: box.scrollLeft, top: box.scrollTop }));
    try {
      return look();
    } finally {
      for (const { box, ...position } of saved) box.scrollTo({ ...position, behavior: "instant" });
    }
  }

  /**
   * Runs `look` with the element in view, and leaves the page scrolled as it was.
   * @template T @param {Element} element @param {(spot: Spot) => T} look
   */
  function rehearse(element, look) {
    const spot = spotInView(element);
    if (isGood(element, spot)) return look(spot);
    // Scrolling in a frame also scrolls the pages around it, which cannot be put back from here.
    if (window !== top) return look({ untried: true });
    return unscrolled(element, () => look(spotByScrolling(element, spot)));
  }

  /** The visible thing to hover, for a control that shows only under the pointer. @param {Element} element */
  const hoverParentOf = (element) =>
    Tree.lineage(element)
      .slice(1, 6)
      .find((ancestor) => ancestor !== document.body && Tree.isVisible(ancestor) && ancestor.clientHeight);

  /** Where a frame's own coordinates lie in this document. @param {Element} iframe */
  function frameGeometry(iframe) {
    const rect = iframe.getBoundingClientRect();
    const style = getComputedStyle(iframe);
    const scale = iframe instanceof HTMLElement && iframe.offsetWidth ? rect.width / iframe.offsetWidth : 1;
    return {
      x: rect.left + (iframe.clientLeft + Number.parseFloat(style.paddingLeft)) * scale,
      y: rect.top + (iframe.clientTop + Number.parseFloat(style.paddingTop)) * scale,
      scale,
    };
  }

  /** A point inside a frame as a point of this document, scrolled clear. @param {Element} iframe @param {Point} inner @returns {Spot} */
  function throughFrame(iframe, inner) {
    const locate = () => {
      const { x, y, scale } = frameGeometry(iframe);
      return { x: x + inner.x * scale, y: y + inner.y * scale };
    };
    if (Tree.at(locate()) === iframe) return { point: locate() };
    centre(iframe);
    if (Tree.at(locate()) !== iframe) scrollBy({ top: locate().y - innerHeight / 2, behavior: "instant" });
    const hit = Tree.at(locate());
    return hit === iframe ? { point: locate(), scrolled: true } : { cover: hit ?? undefined };
  }

  /** @param {Element} box */
  function scrollPosition(box) {
    const scroller = box === document.documentElement ? (document.scrollingElement ?? box) : box;
    return {
      x: Math.round(scroller.scrollLeft),
      y: Math.round(scroller.scrollTop),
      maxX: scroller.scrollWidth - scroller.clientWidth,
      maxY: scroller.scrollHeight - scroller.clientHeight,
    };
  }

  /** @param {Element} box */
  const scrollable = (box) => (box === document.documentElement ? window : box);

  /** @param {Element} element */
  const centre = (element) =>
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });

  /** Scrolls a point of an element into view. @param {Element} element @param {Point} offset */
  function reveal(element, { x, y }) {
    const isShown = () => {
      const { left, top } = element.getBoundingClientRect();
      return Tree.lineage(Tree.at({ x: left + x, y: top + y })).includes(element);
    };
    if (!isShown()) centre(element);
    const { left, top } = element.getBoundingClientRect();
    if (!isShown())
      scrollBy({ left: left + x - innerWidth / 2, top: top + y - innerHeight / 2, behavior: "instant" });
  }

  /** @param {Element} element */
  function isInView(element) {
    const rect = element.getBoundingClientRect();
    const hasArea = rect.width > 0 || rect.height > 0;
    return hasArea && rect.bottom > 0 && rect.right > 0 && rect.top < innerHeight && rect.left < innerWidth;
  }

  return {
    CONTROLS,
    areAlike,
    shownPart,
    spotInView,
    unscrolled,
    reach,
    rehearse,
    surfacesOf,
    hoverParentOf,
    frameGeometry,
    throughFrame,
    scrollPosition,
    scrollable,
    centre,
    reveal,
    isInView,
  };
})();
