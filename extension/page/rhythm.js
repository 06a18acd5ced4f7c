/**
 * Judges from its timing whether a series of changes is the page's own (a clock, a carousel, a feed).
 * Times are in milliseconds since the action's input; earlier beats are negative.
 */
const Rhythm = (() => {
  /** How long to look for a second beat on a page that has hardly been watched. */
  const PATIENCE = 1200;
  const MAX_PATIENCE = 2200;
  const JITTER = 40;
  /** How late a beat may be on a busy machine. */
  const STALL = 300;

  /**
   * @param {number[]} beats
   * @param {{now: number, watched: number, explained: boolean}} situation
   *   `watched`: for how long before the input. `explained`: the action set a timer or sent a request.
   * @returns {"ticking" | "unsure" | "once"} `unsure` means that the next beat, if one comes, will tell.
   */
  function of(beats, { now, watched, explained }) {
    const before = beats.filter((beat) => beat < 0).length;
    const last = beats[beats.length - 1];
    const gaps = beats
      .slice(1)
      .map((beat, index) => beat - beats[index])
      .slice(-4);
    if (!gaps.length) return watched < PATIENCE && now < last + PATIENCE ? "unsure" : "once";
    const longest = Math.max(...gaps);
    // A series that would have shown before the input, and did not, began with it.
    if (!before && watched + beats[0] > longest * 1.3 + STALL) return "once";
    const alive = now < last + longest * 1.5 + STALL;
    const steady = gaps.length > 1 && longest <= Math.min(...gaps) * 1.5 + JITTER;
    if (alive && (steady || before >= 4 || (!before && !explained))) return "ticking";
    return alive && now < last + MAX_PATIENCE ? "unsure" : "once";
  }

  return { of };
})();
