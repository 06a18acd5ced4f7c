/** Boxes in frames as boxes in the tab. */
import { ask } from "./pages.js";
import { hostsAround } from "./pointer.js";

/**
 * @typedef {import("./held.js").HeldTab} HeldTab
 * @typedef {number[]} Box x, y, width and height.
 * @typedef {{x: number, y: number, scale: number}} Placement Where an inner space lies in an outer one.
 */

/** @param {Box} box @param {Placement} placement @returns {Box} */
export const place = ([left, top, width, height], { x, y, scale }) => [
  x + left * scale,
  y + top * scale,
  width * scale,
  height * scale,
];

/** @param {Box} one @param {Box} other @returns {Box | null} */
export function overlap(one, other) {
  const [x, y] = [0, 1].map((axis) => Math.max(one[axis], other[axis]));
  const [right, bottom] = [0, 1].map((axis) =>
    Math.min(one[axis] + one[axis + 2], other[axis] + other[axis + 2]),
  );
  return right > x && bottom > y ? [x, y, right - x, bottom - y] : null;
}

/** Scrolls nothing. @param {HeldTab} tab @param {string} document @param {Box} inner */
export async function boxInTab(tab, document, inner) {
  let box = inner;
  for (const host of await hostsAround(tab, document))
    box = place(box, await ask(tab, host.document, "frameGeometry", host));
  return box;
}

/** @param {HeldTab} tab @param {{document: string, node: number}} target */
export const boxOf = async (tab, target) =>
  boxInTab(tab, target.document, await ask(tab, target.document, "box", target));
