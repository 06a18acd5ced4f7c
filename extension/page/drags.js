/** Follows the thing that is dragged: when the page has picked it up, and where it comes to rest. */
const Drags = (() => {
  /** In milliseconds. Many pages start a drag only after a press has lasted, and drop one that moves sooner. */
  const [SHORT_HOLD, LONG_HOLD] = [320, 1100];
  /** What changes sooner than this after a press is not the end of such a delay. */
  const PROMPT = 60;
  const [STILL, LONGEST_REST, LIFETIME] = [50, 3000, 30_000];
  /** In pixels. A sortable list makes room only once the pointer is past the middle of an item. */
  const OVERSHOOT = 3;
  const PLACING = ["style", "transform", "x", "y", "cx", "cy", "x1", "y1", "d", "points"];
  const MOST_ADDED = 200;

  /** @type {Drag | null} */
  let drag = null;

  /** @param {Element} element */
  const wordsOf = (element) => (element.textContent ?? "").slice(0, 500).replace(/\s+/g, " ").trim();

  /** @param {Point} one @param {Point} other */
  const areApart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y) >= 1;

  /** @param {Element} element @param {Element | undefined} parent */
  function offsetIn(element, parent) {
    const [{ x, y }, around] = [element.getBoundingClientRect(), parent?.getBoundingClientRect()];
    if (!parent || !around || parent === document.documentElement) return { x: x + scrollX, y: y + scrollY };
    return { x: x - around.x + parent.scrollLeft, y: y - around.y + parent.scrollTop };
  }

  /** How an element and each of its ancestors lies in its parent. @param {Element} element @returns {Standing[]} */
  const standingsOf = (element) =>
    Tree.lineage(element).map((part, depth, chain) => ({
      part,
      parent: chain[depth + 1],
      before: part.previousElementSibling,
      after: part.nextElementSibling,
      placing: PLACING.map((name) => part.getAttribute(name) ?? "").join(),
      offset: offsetIn(part, chain[depth + 1]),
    }));

  /** The two items, if the thing is dropped on another of its own list. @param {Element} source @param {Element} destination */
  function listItems(source, destination) {
    const chains = [source, destination].map(Tree.lineage);
    const [own, other] = chains.map((chain, side) =>
      chain.filter((part) => !chains[1 - side].includes(part)),
    );
    const [item, neighbour] = [own.at(-1), other.at(-1)];
    if (!(item instanceof HTMLElement && neighbour && Aim.areAlike(item, neighbour))) return null;
    // A handle stands for its item, but a card does not stand for its column.
    const isOneOfMany = (/** @type {Element} */ part) =>
      !part.matches("td") &&
      [part.previousElementSibling, part.nextElementSibling].some((next) => next && Aim.areAlike(next, part));
    if ([own, other].some((chain) => chain.slice(0, -1).some(isOneOfMany))) return null;
    const [from, to] = [item, neighbour].map((part) => part.getBoundingClientRect());
    const isLoose = /absolute|fixed/.test(getComputedStyle(item).position);
    const isLinedUp = isLoose
      ? from.left === to.left && from.width === to.width
      : Math.abs(from.width - to.width) < 1 || Math.abs(from.height - to.height) < 1;
    return isLinedUp ? [from, to] : null;
  }

  /** Ids of timers count up, so a jump shows that the page has set one. */
  function takeTimerId() {
    const id = window.setTimeout(() => {});
    clearTimeout(id);
    return id;
  }

  /** @param {Drag} current */
  function listen(current) {
    const { signal } = current.listening;
    const options = { capture: true, passive: true, signal };
    for (const type of ["pointerdown", "mousedown"]) {
      let first = 0;
      const open = () => {
        current.pressedAt = performance.now();
        current.timedPresses.add(type);
        first = takeTimerId();
      };
      // A press that the page stops on its way up may have set one too.
      const close = () => takeTimerId() === first + 1 && current.timedPresses.delete(type);
      addEventListener(type, open, options);
      document.addEventListener(type, close, { passive: true, signal });
    }
    /** @param {Event} event */
    const noteRelease = (event) => {
      if (event instanceof MouseEvent) current.droppedAt ??= { x: event.clientX, y: event.clientY };
      current.stirredAt = performance.now();
    };
    for (const type of ["pointerup", "drop", "dragend"]) addEventListener(type, noteRelease, options);
    addEventListener("dragend", () => Object.assign(current, { wasCarried: true }), options);
    addEventListener("scroll", () => Object.assign(current, { hasScrolled: true }), options);
  }

  /** @param {Drag} current @param {MutationRecord[]} records */
  function noteMutations(current, records) {
    const { source, words, standings } = current;
    for (const { target, addedNodes } of records) {
      const isOwn = source.contains(target) || standings.some(({ part }) => part === target);
      if (isOwn) current.touchedAt = performance.now();
      for (const node of addedNodes) {
        if (current.droppedAt || !(node instanceof Element) || current.added++ > MOST_ADDED) continue;
        current.wasCarried ||= !!words && !node.contains(source) && wordsOf(node) === words;
      }
    }
  }

  /** The thing itself or, if the page has redrawn it just where it was, its new element. @param {Drag} current */
  function present({ source, words, standings, place }) {
    if (source.isConnected) return source;
    const holder = standings.find(({ part }) => part.isConnected)?.part;
    const isSame = (/** @type {Element} */ other) =>
      wordsOf(other) === words && !areApart(placeOf(other), place);
    return [...(holder?.getElementsByTagName(source.localName) ?? [])].find(isSame) ?? null;
  }

  /** Scrolling does not change it. @param {Element} element */
  function placeOf(element) {
    let { x, y } = element.getBoundingClientRect();
    for (const box of Tree.lineage(element).slice(1)) [x, y] = [x + box.scrollLeft, y + box.scrollTop];
    return { x, y };
  }

  /** @param {Drag} current @returns {Protocol.DragEnd["fate"]} */
  function fateOf(current) {
    const { source, destination, standings } = current;
    if (!source.isConnected) return present(current) ? "stayed" : "gone";
    // A framework may leave each element in its place, and move the contents.
    if (wordsOf(source) !== current.words || !Tree.isVisible(source)) return "gone";
    for (const [depth, now] of standingsOf(source).entries()) {
      const was = standings[depth];
      if (now.parent !== was?.parent) return "moved";
      // What is added beside it changes one neighbour. To pass another changes both.
      const hasPassed = now.before !== was.before && now.after !== was.after;
      if (
        hasPassed &&
        [was.before, was.after].some((next) => next?.isConnected) &&
        areApart(now.offset, was.offset)
      )
        return destination?.isConnected && !Tree.lineage(destination).includes(now.parent)
          ? "astray"
          : "moved";
      if (now.placing !== was.placing && areApart(now.offset, was.offset)) return "moved";
    }
    return !current.hasScrolled && areApart(placeOf(source), current.place) ? "shifted" : "stayed";
  }

  /** @param {Drag} current */
  function follow(current) {
    if (current.listening.signal.aborted) return;
    const { source } = current;
    const { x, y } = source.getBoundingClientRect();
    if (areApart({ x, y }, current.seenAt)) current.stirredAt = performance.now();
    current.seenAt = { x, y };
    if (source.isConnected) current.leftItsPlace ||= /moved|astray/.test(fateOf(current));
    requestAnimationFrame(() => follow(current));
  }

  /**
   * Starts to follow the thing, just before it is pressed.
   * @param {Element} source @param {{to: number | null}} request The destination, if it is in this document.
   * @returns {{overshoot: Point | null, room: number}} `overshoot` is for a move within one list.
   */
  function begin(source, { to }) {
    drag?.listening.abort();
    const destination = Inventory.entries.get(to ?? 0)?.element ?? null;
    const box = source.getBoundingClientRect();
    /** @type {Drag} */
    const current = {
      source,
      destination,
      words: wordsOf(source),
      place: placeOf(source),
      standings: standingsOf(source),
      listening: new AbortController(),
      timedPresses: new Set(),
      seenAt: { x: box.x, y: box.y },
      pressedAt: 0,
      touchedAt: 0,
      stirredAt: 0,
      added: 0,
    };
    drag = current;
    const observer = new MutationObserver((records) => noteMutations(current, records));
    for (const root of new Set([document, source.getRootNode()]))
      observer.observe(root, { subtree: true, childList: true, attributes: true });
    current.listening.signal.addEventListener("abort", () => observer.disconnect());
    setTimeout(() => current.listening.abort(), LIFETIME);
    listen(current);
    follow(current);
    const [from, onto] = (destination && listItems(source, destination))?.map(Drops.middleOf) ?? [];
    const past = (/** @type {number} */ way) => (Math.abs(way) > OVERSHOOT ? Math.sign(way) * OVERSHOOT : 0);
    return {
      overshoot: from ? { x: past(onto.x - from.x), y: past(onto.y - from.y) } : null,
      room: Math.min(box.width, box.height) / 2,
    };
  }

  /** @param {() => boolean} isOver */
  async function until(isOver) {
    while (!isOver()) await Tree.nextFrame();
  }

  /** Keeps the press still for as long as the page may be waiting for that. */
  async function hold() {
    if (!drag) return;
    const current = drag;
    const isNative = () => current.standings.some(({ part }) => part.getAttribute("draggable") === "true");
    await until(() => {
      const held = performance.now() - current.pressedAt;
      if (!current.timedPresses.size) return isNative() || held > SHORT_HOLD;
      if (held < SHORT_HOLD) return false;
      return isNative() || current.touchedAt > current.pressedAt + PROMPT || held > LONG_HOLD;
    });
  }

  /** Whether things are still making room. */
  const isSliding = () =>
    document
      .getAnimations()
      .some(
        ({ playState, effect }) =>
          playState === "running" && Number(effect?.getComputedTiming().endTime) <= 1000,
      );

  /** @param {Protocol.EndDrag} request @returns {Promise<Protocol.DragEnd | null>} */
  async function end({ quiet }) {
    if (!drag) return null;
    const current = drag;
    const deadline = performance.now() + LONGEST_REST;
    await until(() => performance.now() > Math.min(deadline, current.stirredAt + Math.max(quiet, STILL)));
    current.listening.abort();
    const chain = Tree.lineage(current.droppedAt ? Tree.at(current.droppedAt) : null);
    const isAfloat = chain.some(
      (part) =>
        !current.standings.some((own) => own.part === part) && getComputedStyle(part).position === "fixed",
    );
    return {
      fate: fateOf(current),
      leftItsPlace: !!current.leftItsPlace,
      wasCarried: !!(current.wasCarried || current.leftItsPlace),
      under: chain[0] && !isAfloat ? Inventory.idOf(chain[0]) : null,
    };
  }

  const isUnderWay = () => !!drag?.pressedAt && !drag.droppedAt && !drag.listening.signal.aborted;

  return { begin, hold, isSliding, isUnderWay, end };
})();
