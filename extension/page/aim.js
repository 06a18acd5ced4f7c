/** Finds the point at which a pointer reaches an element, scrolling it clear if need be. */
const Aim = (() => {
  const SPOTS = [0.5, 0.2, 0.8, 0.05, 0.95];
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, label, [role=button], [role=link], [onclick]";
  /** @type {ScrollLogicalPosition[]} */
  const ALIGNMENTS = ["center", "end", "start"];

  /** @param {Element} element @returns {Generator<Point>} */
  function* pointsOn(element) {
    const range = new Range();
    range.selectNodeContents(element);
    // A link around floated content has no area of its own.
    const own = [...element.getClientRects()].filter((rect) => rect.width && rect.height);
    for (const rect of own.length ? own : range.getClientRects()) {
      const left = Math.max(rect.left, 0);
      const top = Math.max(rect.top, 0);
      const width = Math.min(rect.right, innerWidth) - left;
      const height = Math.min(rect.bottom, innerHeight) - top;
      if (width <= 0 || height <= 0) continue;
      for (const down of SPOTS)
        for (const across of SPOTS) yield { x: left + width * across, y: top + height * down };
    }
  }

  /** What a click may land on to reach an element: itself, or a label of its. @param {Element} element */
  const surfacesOf = (element) => [element, ...Names.labelsOf(element)];

  /** @param {Element} element @returns {Spot} */
  function spotInView(element) {
    const surfaces = surfacesOf(element);
    /** @type {Spot} */
    const best = {};
    for (const surface of surfaces) {
      for (const point of pointsOn(surface)) {
        const chain = Tree.lineage(Tree.at(point));
        const depth = chain.findIndex((link) => surfaces.includes(link));
        if (depth < 0) best.cover ??= chain[0];
        // Clicking a card must not press the button that happens to sit in its middle.
        else if (chain.slice(0, depth).some((link) => link.matches(CONTROLS))) best.point ??= point;
        else return { point };
      }
    }
    return best;
  }

  /** @param {Element} element @param {Spot} inView @returns {Spot} */
  function spotByScrolling(element, inView) {
    const surface = surfacesOf(element).find(Tree.isVisible) ?? element;
    let { cover } = inView;
    for (const [index, block] of ALIGNMENTS.entries()) {
      surface.scrollIntoView({ block, inline: index ? block : "nearest", behavior: "instant" });
      const spot = spotInView(element);
      if (spot.point) return { ...spot, scrolled: true };
      cover = index ? (cover ?? spot.cover) : (spot.cover ?? cover);
    }
    return { cover };
  }

  /** @param {Element} element @returns {Spot} */
  function reach(element) {
    const spot = spotInView(element);
    return spot.point ? spot : spotByScrolling(element, spot);
  }

  /**
   * Runs `look` with the element in view, and leaves the page scrolled as it was.
   * @template T @param {Element} element @param {(spot: Spot) => T} look
   */
  function rehearse(element, look) {
    const spot = spotInView(element);
    if (spot.point) return look(spot);
    // Scrolling in a frame also scrolls the pages around it, which cannot be put back from here.
    if (window !== top) return look({ untried: true });
    const saved = Tree.lineage(element).map((box) => ({ box, left: box.scrollLeft, top: box.scrollTop }));
    try {
      return look(spotByScrolling(element, spot));
    } finally {
      for (const { box, ...position } of saved) box.scrollTo({ ...position, behavior: "instant" });
    }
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
    spotInView,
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
