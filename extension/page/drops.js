/** Finds the point at which a dragged thing is dropped on an element: the middle of what shows of it. */
const Drops = (() => {
  const MOST_LAYERS = 10;
  const LIFETIME = 1000;

  /** @param {Edges} box */
  const middleOf = ({ left, top, right, bottom }) => ({ x: (left + right) / 2, y: (top + bottom) / 2 });

  /** What is lifted with the thing dragged, as a card is by its handle. @param {Element} element @param {number | null} node */
  function liftedWith(element, node) {
    const around = Tree.lineage(element);
    const parts = Tree.lineage(Inventory.entries.get(node ?? 0)?.element ?? null);
    return parts.filter((part, depth) => {
      const { width, height } = part.getBoundingClientRect();
      return !around.includes(part) && (!depth || width * height * 4 < innerWidth * innerHeight);
    });
  }

  /**
   * Runs `look` as if the element were solid and the lifted things were gone. Animations do that with no
   * change to the DOM.
   * @template T @param {Element} element @param {Element[]} lifted @param {Point} point @param {() => T} look
   */
  function seeingThrough(element, lifted, point, look) {
    /** @param {Element} part @param {string} value */
    const setPointerEvents = (part, value) => part.animate({ pointerEvents: [value, value] }, LIFETIME);
    const shields = [setPointerEvents(element, "all")];
    try {
      for (let layer = 0; layer < MOST_LAYERS; layer++) {
        const chain = Tree.lineage(Tree.at(point));
        if (!chain.some((link) => lifted.includes(link))) break;
        shields.push(setPointerEvents(chain[0], "none"));
      }
      return look();
    } finally {
      for (const shield of shields) shield.cancel();
    }
  }

  /** @param {Element} element @param {Element[]} lifted @returns {Spot} */
  function spotInView(element, lifted) {
    const box = element.getBoundingClientRect();
    const part = Tree.isVisible(element) && Aim.shownPart(element, box);
    if (!part) return Aim.spotInView(element);
    const point = middleOf(part);
    /** @param {Element | null} hit */
    function reaches(hit) {
      if (Tree.lineage(hit).includes(element)) return true;
      // A drawing lays a shape's label over it, not in it.
      const label = hit?.closest("text");
      return !!label && !!element.parentElement?.contains(label);
    }
    if (reaches(Tree.at(point))) return { point };
    return seeingThrough(element, lifted, point, () =>
      reaches(Tree.at(point)) ? { point } : Aim.spotInView(element),
    );
  }

  /** Whether it is cut off at an edge, though it would fit in the view. @param {Element} element */
  function isCutOff(element) {
    const box = element.getBoundingClientRect();
    const part = Aim.shownPart(element, box);
    if (!part) return false;
    const { x, y } = middleOf(box);
    const isTallCut = box.height < innerHeight / 2 && (y < part.top || y > part.bottom);
    return isTallCut || (box.width < innerWidth / 2 && (x < part.left || x > part.right));
  }

  /** @param {Element} element @param {number | null} dragged @param {boolean} scroll @returns {Spot} */
  function spot(element, dragged, scroll) {
    const lifted = liftedWith(element, dragged);
    const inView = isCutOff(element) ? {} : spotInView(element, lifted);
    if (inView.point || !scroll) return inView;
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const centred = spotInView(element, lifted);
    return { ...(centred.point ? centred : Aim.reach(element)), scrolled: true };
  }

  /** Leaves the page scrolled as it was. @param {Element} element @param {number | null} dragged @returns {Spot} */
  function rehearse(element, dragged) {
    const inView = spot(element, dragged, false);
    if (inView.point) return inView;
    // Scrolling in a frame also scrolls the pages around it, which cannot be put back from here.
    if (window !== top) return { untried: true };
    return Aim.unscrolled(element, () => spot(element, dragged, true));
  }

  return { middleOf, spot, rehearse };
})();
