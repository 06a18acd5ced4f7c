/**
 * Finds what only looks like a table: the cells of a CSS grid, rows of boxes under a header, and panes
 * that lie side by side. It says which boxes share a line and a column. The bridge says what that means.
 */
const Layout = (() => {
  const { TOUCH, boxOf, areBeside, inOrder, tracksOf, byHeight, widest, placed } = Boxes;
  /** The most elements in a cell, and in a label that stands beside several lines. */
  const [CELL, LABEL] = [40, 8];
  const MAX_HEADER_LINES = 3;
  /** Panes of one grid differ in size by no more than this factor. */
  const PANE_RATIO = 40;
  /** A grid of so many parts is not measured again for so few changes, if those moved nothing. */
  const [MANY_PARTS, FEW_CHANGES] = [500, 20];
  const SOLID_TAGS = /^(svg|select|p|pre|code|label|h[1-6]|dt|iframe|head)$/;
  const CELL_ROLES = /^(cell|gridcell|columnheader|rowheader)$/;
  const LANDMARKS = /^(banner|navigation|main|complementary|contentinfo|dialog|alertdialog|menu|tablist)$/;
  /** Their items lie side by side, and head no columns. */
  const BARS = /^(menubar|tablist|toolbar)$/;
  const SUMMARY = /** @type {const} */ (["size", "hasText", "controls", "kind"]);
  const ROW_KEYS =
    "aria-rowindex row-index data-rowindex data-row-index data-row data-index data-row-key row-id data-row-id data-id data-key".split(
      " ",
    );

  /** Each lasts until something in its entry changes. @type {WeakMap<Entry, Shape>} */
  let shapes = new WeakMap();
  /** @type {Shape[]} Of what has no children, by whether it has text and whether it is a control. */
  const LEAVES = [0, 1, 2, 3].map((bits) => shaped(1, !!(bits & 1), bits >> 1));

  /** @param {number} size @param {boolean} hasText @param {number} controls @returns {Shape} */
  function shaped(size, hasText, controls) {
    return { size, hasText, controls, kind: "solid", parts: [], grids: [], whole: null };
  }

  /** @param {Entry} entry @param {string} name */
  const attribute = (entry, name) => entry.element.getAttribute(name);
  /** @param {Entry} entry */
  const shownIn = (entry) => entry.children.filter((child) => child.look);
  /** @param {Entry} entry */
  const isSmall = (entry) => shapeOf(entry).size <= CELL;
  /** @param {Entry} entry */
  const isFilled = (entry) => shapeOf(entry).hasText || shapeOf(entry).controls > 0;
  /** @param {Line} line */
  const hasControls = (line) => line.cells.some((cell) => shapeOf(cell).controls);
  /** @param {Line} line */
  const isHeader = (line) => line.cells.some((cell) => cell.role === "columnheader");

  /** Boxes that are built alike are records of one kind. @param {Entry} entry */
  function buildOf(entry) {
    let build = `${entry.tag}.${attribute(entry, "class")?.split(" ", 1)[0] ?? ""}`;
    const inside = entry.children.slice(0, 6);
    for (let index = 0; index < inside.length && index < 12; index++) {
      build += ` ${inside[index].tag}`;
      inside.push(...inside[index].children.slice(0, 2));
    }
    return build;
  }

  /** @param {Entry[]} entries */
  function countBuilds(entries) {
    const counts = new Map();
    for (const build of entries.map(buildOf)) counts.set(build, (counts.get(build) ?? 0) + 1);
    return counts;
  }

  /** @param {Entry} entry @returns {Shape} */
  function shapeOf(entry) {
    if (!entry.children.length) return LEAVES[+entry.hasText + 2 * +entry.isControl];
    let shape = shapes.get(entry);
    if (shape) return shape;
    shape = shaped(1, entry.hasText, +entry.isControl);
    shapes.set(entry, shape);
    if (entry.tag === "svg" || entry.tag === "select") return shape;
    for (const child of shownIn(entry)) {
      const inner = shapeOf(child);
      shape.size += inner.size;
      shape.hasText ||= inner.hasText;
      shape.controls += inner.controls;
    }
    return shape;
  }

  /** The shape, with how its parts lie and the grids among them. @param {Entry} entry */
  function examined(entry) {
    const shape = shapeOf(entry);
    if (shape.isExamined || shape.size === 1) return shape;
    shape.isExamined = true;
    const isCell = CELL_ROLES.test(entry.role) || Roles.WIDGETS.has(entry.role);
    if (SOLID_TAGS.test(entry.tag) || BARS.test(entry.role)) return shape;
    if (isCell && shape.size <= LABEL * 2) return shape;
    const rows = markedRows(entry);
    if (rows) {
      const lines = rows.map((row) => ({ box: row, cells: nearest(row, CELL_ROLES) }));
      shape.kind = "table";
      shape.whole = { owner: entry, lines, isMarked: true, isPlain: true };
      const inner = lines.flatMap((line) => line.cells).flatMap((cell) => examined(cell).grids);
      shape.grids = [shape.whole, ...inner.filter(isTelling).map((grid) => ({ ...grid, isClosed: true }))];
      return shape;
    }
    shape.parts = shownIn(entry);
    const beside = sideBySide(entry, shape.parts);
    if (beside) {
      shape.kind = "band";
      shape.parts = beside;
      const floating = beside.length > 2 ? Boxes.floatingAmong(beside, isFilled) : [];
      const grounded = beside.filter((part) => !floating.includes(part));
      shape.whole = grounded.length > 1 ? across(entry, grounded) : null;
      shape.grids = (shape.whole ? floating : beside).flatMap((part) => examined(part).grids);
      if (shape.whole) shape.grids.unshift(shape.whole);
      if (shape.whole && beside.length >= MANY_PARTS && !shape.whole.isPlain)
        shape.spots = new Map(beside.map((part) => [part, spotOf(entry, part)]));
    } else {
      shape.kind = entry.hasText && shape.size <= CELL ? "solid" : "stack";
      stack(entry, shape);
    }
    return shape;
  }

  /** @param {Entry} entry @param {RegExp} roles @returns {Entry[]} */
  const nearest = (entry, roles) =>
    shownIn(entry).flatMap((child) => (roles.test(child.role) ? child : nearest(child, roles)));

  /** The rows of a table whose markup tells the bridge all that it needs. @param {Entry} entry */
  function markedRows(entry) {
    if (!/^(table|grid|treegrid)$/.test(entry.role)) return null;
    const rows = nearest(entry, /^row$/);
    const isIndexed = rows.every((row) => attribute(row, "aria-rowindex"));
    return rows.length && (entry.tag === "table" || isIndexed) ? rows : null;
  }

  /** What has no box of its own, as with `display: contents`, stands for its children. @param {Entry} entry @returns {Entry[]} */
  function boxed(entry) {
    const { width, height } = boxOf(entry);
    if (width < TOUCH && height < TOUCH) return shownIn(entry).flatMap(boxed);
    return width > TOUCH * 2 || isFilled(entry) ? [entry] : [];
  }

  /** Its parts, unless they merely stand one below the other. @param {Entry} entry @param {Entry[]} children */
  function sideBySide(entry, children) {
    if (children.length < 2) return null;
    const blocks = children.filter((child) => child.look & Records.Flag.BLOCK);
    if (blocks.length < 2 && entry.hasText) return null;
    const hasBoxes = () => getComputedStyle(children[1].element).display !== "inline";
    if (blocks.length < 2 && !shapeOf(entry).controls && !hasBoxes()) return null;
    const isFlow = !/grid|flex/.test(getComputedStyle(entry.element).display);
    const tried = blocks.length < 2 ? children.filter((child) => child.tag !== "br") : blocks;
    if (isFlow && blocks.length === 1 && !isSmall(entry)) return null;
    if (isFlow && tried.length > 1) {
      const ends = tried.length > 3 ? [tried.slice(0, 2), tried.slice(-2)] : [tried.slice(0, 2)];
      if (!ends.some(([one, other]) => areBeside(one, other))) return null;
    }
    const parts = children.flatMap(boxed);
    // A grid may be filled column by column.
    const hasNeighbour = (/** @type {Entry} */ part, /** @type {number} */ at) =>
      at > 0 && (areBeside(parts[at - 1], part) || areBeside(parts[0], part));
    return parts.some(hasNeighbour) ? parts : null;
  }

  /** @param {Entry} owner @param {Entry} part */
  function spotOf(owner, part) {
    const [outer, { left, top, width, height }] = [boxOf(owner), boxOf(part)];
    const box = [left - outer.left, top - outer.top, width, height];
    return { box, shape: examined(part), cells: cellsOf(part) };
  }

  /** Whether a part that has changed lies where it did, and gives its grid the same. @param {Entry} owner @param {Entry} part */
  function isInPlace(owner, part) {
    const [was, now] = [shapes.get(owner)?.spots?.get(part), spotOf(owner, part)];
    return (
      !!was &&
      part.parent === owner &&
      was.box.every((edge, at) => Math.abs(edge - now.box[at]) < 0.5) &&
      SUMMARY.every((key) => was.shape[key] === now.shape[key]) &&
      was.cells.length === now.cells.length &&
      was.cells.every((cell, at) => cell === now.cells[at])
    );
  }

  /** Drops the shapes of what has changed, and of all around it that may have moved. @param {Entry[]} changed */
  function outdate(changed) {
    const seen = new Set();
    /** @type {[owner: Entry, part: Entry][]} */
    const doubtful = [];
    /** @param {Entry | null} start @param {boolean} maySpare */
    function climb(start, maySpare) {
      for (let up = start; up && !seen.has(up); up = up.parent) {
        seen.add(up);
        shapes.delete(up);
        if (maySpare && up.parent && shapes.get(up.parent)?.spots) return void doubtful.push([up.parent, up]);
      }
    }
    for (const entry of changed) climb(entry, changed.length <= FEW_CHANGES);
    // The innermost first, since an outer part is judged by the shapes in it.
    for (const [owner, part] of doubtful.sort(([one], [other]) => other.depth - one.depth))
      if (!isInPlace(owner, part)) {
        seen.clear();
        climb(owner, false);
      }
  }

  // One below the other

  /** Grids whose columns agree are one, also across a heading. @param {Entry} entry @param {Shape} shape */
  function stack(entry, shape) {
    const holders = shape.parts.filter((part) => examined(part).grids.length);
    if (!holders.length) return;
    if (holders.length > 1) shape.parts = inOrder(shape.parts.flatMap(boxed), "top");
    /** @type {Grid[][]} */
    const runs = [];
    /** @type {Grid[]} */
    let run = [];
    let between = 0;
    for (const part of shape.parts) {
      const { grids, size } = examined(part);
      if (!grids.length) between += isFilled(part) ? Math.max(size, LABEL) : 0;
      for (const grid of grids) {
        if (grid.isClosed) runs.push([grid]);
        else if (run.length && between <= CELL && continues(run, grid)) run.push(grid);
        else {
          run = [grid];
          runs.push(run);
        }
        between = 0;
      }
    }
    shape.grids = runs.map((grids) => (grids.length > 1 ? merged(entry, grids) : grids[0]));
    const isCovered = shape.parts.every((part) => examined(part).whole || !isFilled(part));
    shape.whole = isCovered && shape.grids.length === 1 ? shape.grids[0] : null;
  }

  /** The same grids make the same grid, which spares measuring it again. @param {Entry} owner @param {Grid[]} grids */
  function merged(owner, grids) {
    const known = grids[0].merged;
    const isSame = known?.from.length === grids.length && known.from.every((grid, at) => grid === grids[at]);
    if (isSame && known.grid.owner === owner) return known.grid;
    const lines = grids.flatMap((grid) => grid.lines);
    const grid = {
      owner,
      lines,
      isMarked: false,
      isPlain: grids.every((part) => part.isPlain && !part.isMarked),
    };
    grids[0].merged = { from: grids, grid };
    return grid;
  }

  /** @param {Grid[]} run @param {Grid} next */
  function continues(run, next) {
    const last = run[run.length - 1];
    const [above, below] = [widest(last.lines.slice(-4)), widest(next.lines.slice(0, 4))];
    if (!above.cells.every(isSmall)) return false;
    const isHeaderSoFar = run.length <= MAX_HEADER_LINES && last.lines.length <= MAX_HEADER_LINES;
    if (last.isMarked && !(isHeaderSoFar && (last.lines.length === 1 || last.lines.every(isHeader))))
      return false;
    if (next.isMarked && (!isHeaderSoFar || isHeader(next.lines[0]))) return false;
    const hasOwnHeader = next.lines.length > 1 && !hasControls(next.lines[0]) && hasControls(below);
    if (hasOwnHeader && hasControls(above)) return false;
    if (above.cells.length === below.cells.length && buildOf(above.box) === buildOf(below.box)) return true;
    return Boxes.shareColumns(above, below);
  }

  // Side by side

  /** @param {Entry} entry @param {Entry[]} parts @returns {Grid | null} */
  function across(entry, parts) {
    if (parts.some((part) => LANDMARKS.test(part.role))) return null;
    const tracks = parts.length > 3 ? tracksOf(parts) : [parts];
    if (tracks.length > 1) {
      const isTable = tracks.filter((cells) => cells.length > 1).length > 1 && !isGallery(parts);
      if (!isTable || parts.filter(isSmall).length < parts.length * 0.9) return null;
      const lines = tracks.map((cells) => ({
        box: cells.reduce((lowest, cell) => (boxOf(cell).height < boxOf(lowest).height ? cell : lowest)),
        cells: inOrder(cells, "left").flatMap(cellsOf),
      }));
      return { owner: entry, lines, isMarked: false, isPlain: false };
    }
    const ordered = inOrder(parts, "left");
    const lines = joined(ordered) ?? labelled(entry, ordered);
    if (lines) return { owner: entry, lines, isMarked: false, isPlain: false };
    if (!parts.every(isSmall) || parts.every(isCard) || parts.some(holdsRecords)) return null;
    const line = { box: entry, cells: ordered.flatMap(cellsOf) };
    return { owner: entry, lines: [line], isMarked: false, isPlain: true };
  }

  /** @param {Entry} part */
  const holdsRecords = (part) =>
    examined(part).grids.some((grid) => grid.lines.length > 1 && grid.lines.some(hasControls));

  /** A part may hold several cells of its line. @param {Entry} part */
  function cellsOf(part) {
    const lines = CELL_ROLES.test(part.role) ? null : examined(part).whole?.lines;
    if (lines?.length !== 1) return [part];
    const { controls } = shapeOf(part);
    return controls > 1 || (!controls && lines[0].cells.filter(isFilled).length > 1)
      ? lines[0].cells
      : [part];
  }

  /** A record by itself, to which its neighbours add nothing. @param {Entry} part */
  function isCard(part) {
    const { hasText, controls, kind, parts } = examined(part);
    return hasText && controls > 0 && kind === "stack" && parts.length > 1;
  }

  /** @param {Entry[]} parts */
  const isGallery = (parts) =>
    countBuilds(parts).size === 1 || parts.filter(isCard).length > parts.length / 2;

  /** The lines of a group whose label stands beside them. @param {Entry} entry @param {Entry[]} parts */
  function labelled(entry, parts) {
    const bodies = parts.filter((part) => (examined(part).whole?.lines.length ?? 0) > 1);
    const isLabel = (/** @type {Entry} */ part) =>
      part === bodies[0] || (shapeOf(part).size <= LABEL && shapeOf(part).controls < 2);
    if (bodies.length !== 1 || !parts.every(isLabel) || !hasLikeSibling(entry)) return null;
    const lines = examined(bodies[0]).whole?.lines ?? [];
    return lines.map(({ box, cells }) => ({
      box,
      cells: parts.flatMap((part) => (part === bodies[0] ? cells : part)),
    }));
  }

  /** @param {Entry} entry */
  function hasLikeSibling({ element, tag }) {
    const isLike = (/** @type {Element | null} */ other) =>
      other?.localName === tag && other.classList[0] === element.classList[0];
    return isLike(element.previousElementSibling) || isLike(element.nextElementSibling);
  }

  /** A pane from top to bottom. @param {Entry} entry @returns {Line[]} */
  function linesIn(entry) {
    const shape = examined(entry);
    if (shape.kind !== "stack") return shape.whole?.lines ?? [{ box: entry, cells: [entry] }];
    if (!shape.lines) {
      const parts = inOrder(shape.parts.flatMap(boxed), "top");
      const builds = countBuilds(parts);
      const isRecord = (/** @type {Entry} */ part) =>
        builds.get(buildOf(part)) > 1 && isSmall(part) && !examined(part).whole;
      shape.lines = parts.flatMap((part) => (isRecord(part) ? { box: part, cells: [part] } : linesIn(part)));
    }
    return shape.lines;
  }

  /** The lines of panes that show the same records, such as pinned columns and the rest. @param {Entry[]} parts */
  function joined(parts) {
    const largest = parts.reduce((most, part) => Math.max(most, shapeOf(part).size), 0);
    const likely = parts.filter(
      (part) => shapeOf(part).size > Math.max(2, largest / PANE_RATIO) && isFilled(part),
    );
    const panes = likely.length > 1 ? likely.map(linesIn).filter((lines) => lines.length > 1) : [];
    if (panes.length < 2 || areSeparateLists(panes)) return null;
    const lead = panes.reduce((most, lines) => (lines.length > most.length ? lines : most));
    const partners = panes.map((lines) =>
      lines === lead ? lead : (byHeight(lead, lines) ?? byKey(lead, lines)),
    );
    if (partners.filter(Boolean).length < 2) return null;
    return lead.map(({ box }, at) => ({ box, cells: partners.flatMap((lines) => lines?.[at]?.cells ?? []) }));
  }

  /** As the columns of a board, or of a footer's links. @param {Line[][]} panes */
  function areSeparateLists(panes) {
    const last = panes.map((lines) => lines[lines.length - 1].box);
    const isRecord = (/** @type {Entry} */ box) => shapeOf(box).hasText && shapeOf(box).controls > 0;
    if (countBuilds(last).size === 1 && last.every(isRecord)) return true;
    // Apart from a header, most lines of a pane are of a few kinds.
    const isMixed = (/** @type {Line[]} */ lines) =>
      countBuilds(lines.slice(1).map((line) => line.box)).size > Math.ceil(lines.length / 2);
    return panes.some(isMixed) || !panes.every((lines) => lines.every((line) => line.cells.every(isSmall)));
  }

  /** For each line of `lead`, the one of `others` with the same index. @param {Line[]} lead @param {Line[]} others */
  function byKey(lead, others) {
    for (const name of ROW_KEYS) {
      const keyOf = (/** @type {Line} */ line) =>
        attribute(line.box, name) ?? (line === lead[0] || line === others[0]);
      const keyed = new Map(others.map((line) => [keyOf(line), line]));
      if (keyed.size < others.length || typeof keyOf(others[1]) !== "string") continue;
      const found = lead.map((line) => keyed.get(keyOf(line)));
      if (found.filter(Boolean).length >= lead.length - 1 && others.length >= lead.length - 1) return found;
    }
    return null;
  }

  // The report

  /** Like rows with no header say nothing that their markup does not. @param {Grid} grid */
  function isTelling({ lines, isMarked, isPlain }) {
    if (isMarked || lines.length < 2) return false;
    const [first, last] = [lines[0], lines[lines.length - 1]];
    return (
      !isPlain ||
      (lines.some(hasControls) && buildOf(first.box) !== buildOf(last.box)) ||
      (hasControls(lines[1]) && !hasControls(first))
    );
  }

  /**
   * By the entry that holds them, the tables of a page as JSON.
   * @param {Entry} root @param {Entry[] | null} changed Null if anything may have moved.
   */
  function tablesUnder(root, changed) {
    if (changed) outdate(changed);
    else shapes = new WeakMap();
    /** @type {Map<Entry, string>} */
    const tables = new Map();
    for (const grid of examined(root).grids) {
      grid.json ??= isTelling(grid) ? JSON.stringify(placed(grid)) : "";
      const others = tables.get(grid.owner);
      if (grid.json) tables.set(grid.owner, others ? `${others},${grid.json}` : grid.json);
    }
    Boxes.forget();
    return tables;
  }

  return { tablesUnder };
})();
