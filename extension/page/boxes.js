/** The geometry behind layout.js: which boxes are level with each other, and which stand in one column. */
const Boxes = (() => {
  /** Pixels by which boxes may overlap and still be apart, and by which edges may differ and still align. */
  const [TOUCH, SLACK] = [2, 8];
  /** More positioned boxes than this are the layout itself. */
  const MAX_FLOATING = 16;
  /** Room for a heading between two lines of a table. */
  const MAX_GAP_LINES = 3;
  /** @type {Map<Entry, DOMRect>} */
  const boxes = new Map();

  /** @param {Entry} entry */
  function boxOf(entry) {
    let box = boxes.get(entry);
    if (!box) {
      box = entry.element.getBoundingClientRect();
      boxes.set(entry, box);
    }
    return box;
  }

  /** @param {Entry} one @param {Entry} other */
  function areBeside(one, other) {
    const [a, b] = [boxOf(one), boxOf(other)];
    const shared = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    const isLevel = Math.min(a.bottom, b.bottom) >= Math.max(a.top, b.top) + (a.height && b.height && TOUCH);
    return isLevel && (shared <= TOUCH || isSticky(one, "left") || isSticky(other, "right"));
  }

  /** A sticky box is not where it belongs once its neighbours have scrolled. @param {Entry} entry @param {"top" | "left" | "right"} side */
  function isSticky(entry, side) {
    const style = getComputedStyle(entry.element);
    return style.position === "sticky" && style[side] !== "auto";
  }

  /** @param {Entry[]} parts @param {"top" | "left"} side */
  function inOrder(parts, side) {
    const isOrdered = parts.every((part, at) => !at || boxOf(parts[at - 1])[side] <= boxOf(part)[side]);
    if (isOrdered) return parts;
    const isStuck = (/** @type {Entry} */ part) =>
      isSticky(part, side) || (side === "left" && isSticky(part, "right"));
    const loose = new Set(parts.filter((part) => !isStuck(part)));
    const sorted = [...loose].sort((a, b) => boxOf(b)[side] - boxOf(a)[side]);
    return parts.map((part) => (loose.has(part) ? /** @type {Entry} */ (sorted.pop()) : part));
  }

  /** @param {DOMRect} a @param {DOMRect} b */
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left);

  /**
   * The parts that float over a neighbour, as a menu does. A pinned cell starts level with what it covers.
   * @param {Entry[]} parts @param {(part: Entry) => boolean} isFilled
   */
  function floatingAmong(parts, isFilled) {
    const lifted = parts.filter((part) => /absolute|fixed/.test(getComputedStyle(part.element).position));
    if (!lifted.length || lifted.length > MAX_FLOATING) return [];
    const ground = parts.filter((part) => !lifted.includes(part) && isFilled(part)).map(boxOf);
    return lifted.filter((part) => {
      const box = boxOf(part);
      const covered = ground.filter(
        (under) =>
          overlap(box, under) > TOUCH &&
          Math.min(box.bottom, under.bottom) - Math.max(box.top, under.top) > TOUCH,
      );
      const isPinned = (/** @type {DOMRect} */ under) =>
        Math.abs(under.top - box.top) <= SLACK || Math.abs(under.height - box.height) <= SLACK * 2;
      return covered.length > 0 && !covered.some(isPinned);
    });
  }

  /** The parts on each line, from the top. One that spans lines is on each. @param {Entry[]} parts */
  function tracksOf(parts) {
    const extents = parts.map((part) => {
      const { top, bottom, height } = boxOf(part);
      const inset = Math.min(TOUCH, height / 4);
      return { part, top: top + inset, bottom: bottom - inset, span: declaredSpan(part) };
    });
    let below = Number.POSITIVE_INFINITY;
    for (const extent of extents.toReversed()) {
      if (!isSticky(extent.part, "top")) below = extent.top;
      else if (Number.isFinite(below)) {
        // Just above what follows it, and in the order of the other sticky lines.
        const place = (/** @type {number} */ y) => below - 1 + y / 1e5;
        Object.assign(extent, { top: place(extent.top), bottom: place(extent.bottom) });
      }
    }
    /** @type {number[]} The fewest heights at which every part is crossed. */
    const levels = [];
    for (const { top, bottom } of extents
      .filter(({ span }) => span === 1)
      .sort((a, b) => a.bottom - b.bottom))
      if (!levels.length || top > levels[levels.length - 1]) levels.push(bottom);
    const tracks = levels.map(() => /** @type {Entry[]} */ ([]));
    /** By left edge, the first line that is still free. @type {Map<number, number>} */
    const free = new Map();
    /** @type {Map<Entry, number[]>} */
    const covered = new Map();
    for (const { part, top, bottom, span } of extents.toSorted((a, b) => a.top - b.top)) {
      let [first, end] = [levelsAbove(levels, top), levelsAbove(levels, bottom + 1e-6)];
      const left = Math.round(boxOf(part).left);
      // A label need not fill the lines that it spans.
      if (span > Math.max(end - first, 1)) {
        const align = getComputedStyle(part.element);
        const earliest = Math.max(first + 1, end) - span;
        if (!/start/.test(align.alignSelf)) first = Math.min(first, Math.max(free.get(left) ?? 0, earliest));
        end = first + span;
      }
      free.set(left, end);
      covered.set(part, [first, end]);
    }
    for (const part of parts)
      for (const track of tracks.slice(...(covered.get(part) ?? []))) track.push(part);
    return tracks;
  }

  /** @param {number[]} levels Sorted. @param {number} y */
  function levelsAbove(levels, y) {
    let [low, high] = [0, levels.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (levels[middle] < y) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {Entry} part */
  function declaredSpan(part) {
    const { gridRowStart: start, gridRowEnd: end } = getComputedStyle(part.element);
    return Number(/span (\d+)/.exec(`${start} ${end}`)?.[1]) || Math.max(Number(end) - Number(start) || 1, 1);
  }

  /** For each line of `lead`, the one of `others` that is level with it, if nearly all have one. @param {Line[]} lead @param {Line[]} others */
  function byHeight(lead, others) {
    /** @param {Line} one @param {Line} other */
    const areLevel = (one, other) => {
      const [a, b] = [boxOf(one.box), boxOf(other.box)];
      return Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) * 0.6;
    };
    if (lead.length === others.length && lead.every((line, at) => areLevel(line, others[at]))) return others;
    /** Lines that do not pair off one by one must agree to the pixel. @param {Line} one @param {Line} other */
    const areFlush = (one, other) => {
      const [a, b] = [boxOf(one.box), boxOf(other.box)];
      return (
        areLevel(one, other) && Math.min(Math.abs(a.top - b.top), Math.abs(a.bottom - b.bottom)) <= TOUCH
      );
    };
    const sorted = others.toSorted((a, b) => boxOf(a.box).top - boxOf(b.box).top);
    const tops = sorted.map((line) => boxOf(line.box).top);
    const found = lead.map((line) => {
      const at = levelsAbove(tops, boxOf(line.box).top);
      return sorted.slice(Math.max(at - 1, 0), at + 1).findLast((other) => areFlush(line, other));
    });
    const paired = found.filter(Boolean);
    const isShared = new Set(paired).size >= Math.max(2, others.length * 0.9);
    // One of them may lack the header, or a heading, but a short list beside a long one is no half of it.
    const isThrough = !!found.at(-1) && paired.length >= Math.min(lead.length * 0.6, lead.length - 1);
    return isShared && isThrough ? found : null;
  }

  /** @param {Line[]} lines */
  const widest = (lines) =>
    lines.reduce((most, line) => (line.cells.length >= most.cells.length ? line : most));

  /** Each line as [node, column, columns] for each cell. The widest line sets the columns. @param {Grid} grid */
  function placed({ lines }) {
    const columns = widest(lines).cells;
    return lines.map(({ cells }) => {
      if (cells.length === columns.length) return cells.map((cell, at) => [cell.id, at, 1]);
      /** @param {Entry | undefined} cell @param {number} at */
      const covers = (cell, at) => {
        const [a, b] = [cell && boxOf(cell), boxOf(columns[at])];
        return !!a && overlap(a, b) >= Math.min(a.width, b.width) / 2;
      };
      let next = 0;
      return cells.map((cell, index) => {
        const limit = columns.length - (cells.length - index);
        let first = next;
        while (first < limit && !covers(cell, first) && boxOf(columns[first]).left < boxOf(cell).left)
          first++;
        next = first + 1;
        while (next <= limit && covers(cell, next) && !covers(cells[index + 1], next)) next++;
        return [cell.id, first, next - first];
      });
    });
  }

  /**
   * Whether a line of fewer cells could be the next of a table. Among many edges, two soon align by chance.
   * @param {DOMRect[]} above @param {DOMRect[]} below
   */
  function fitsUnder(above, below) {
    const bottom = Math.max(...above.map((box) => box.bottom));
    const height = bottom - Math.min(...above.map((box) => box.top));
    if (Math.min(...below.map((box) => box.top)) - bottom > height * MAX_GAP_LINES) return false;
    /** A cell that spans columns ends between two of them. @param {DOMRect} box */
    const endsMidway = (box) => {
      const spanned = above.filter((column) => overlap(box, column) > SLACK);
      return spanned.length > 1 && spanned.some((column) => overlap(box, column) < column.width - SLACK * 2);
    };
    return !below.some(endsMidway);
  }

  /** @param {Line} above @param {Line} below */
  function shareColumns(above, below) {
    const [few, many] = [above, below]
      .map((line) => line.cells.map(boxOf))
      .sort((a, b) => a.length - b.length);
    if (
      few.length === many.length &&
      few.length > 2 &&
      few.every((box, at) => overlap(box, many[at]) > TOUCH)
    )
      return true;
    if (below.cells.length < above.cells.length && !fitsUnder(many, few)) return false;
    const marks = (/** @type {DOMRect} */ box) => [box.left, box.right, box.left + box.width / 2];
    const taken = [0, 1, 2].map((kind) => new Set(many.map((box) => Math.round(marks(box)[kind] / SLACK))));
    const aligned = few.filter((box) =>
      marks(box).some((mark, kind) =>
        [Math.floor, Math.ceil].some((to) => taken[kind].has(to(mark / SLACK))),
      ),
    );
    return aligned.length >= Math.max(2, few.length * 0.6);
  }

  /** Boxes are measured once in a sync. */
  const forget = () => boxes.clear();

  return {
    TOUCH,
    boxOf,
    areBeside,
    inOrder,
    floatingAmong,
    tracksOf,
    byHeight,
    shareColumns,
    widest,
    placed,
    forget,
  };
})();
