/** Knows the elements that keep changing with nobody acting on them: a clock, a carousel, a feed. */
const Rhythm = (() => {
  const JITTER = 40;
  /** How late a beat may be on a busy machine. */
  const STALL = 300;
  const SAME_BEAT = 12;
  const KEPT_BEATS = 6;

  /** Changes that share an element form one stream, as the slides of a carousel do. @type {WeakMap<Element, number[]>} */
  const streams = new WeakMap();
  /** @type {WeakMap<Element, {beat?: number, isRegular: boolean}>} */
  const standings = new WeakMap();

  /** The last few. @param {number[]} beats */
  const gapsIn = (beats) =>
    beats
      .slice(1)
      .map((beat, index) => beat - beats[index])
      .slice(-4);

  /** Whether a series of changes is still going on. @param {number[]} beats @param {number} now */
  const goesOn = (beats, now) =>
    beats.length > 1 && now < beats[beats.length - 1] + Math.max(...gapsIn(beats)) * 1.5 + STALL;

  /** @param {number[]} beats */
  function isSteady(beats) {
    const gaps = gapsIn(beats);
    return gaps.length > 1 && Math.max(...gaps) <= Math.min(...gaps) * 1.5 + JITTER;
  }

  /** @param {number[]} beats @param {number} now */
  const ticks = (beats, now) => goesOn(beats, now) && (isSteady(beats) || beats.length >= 4);

  /** To have been drawn once together with a clock does not tie an element to it for good. @param {Element} element */
  function streamThrough(element) {
    const [beats, standing] = [streams.get(element), standings.get(element)];
    return standing?.isRegular || standing?.beat === beats?.at(-1) ? beats : undefined;
  }

  /** @param {Element[]} elements They changed together. */
  function noteBeat(elements) {
    const beats = elements.map(streamThrough).find(Boolean) ?? [];
    if (Date.now() - (beats.at(-1) ?? 0) > SAME_BEAT && beats.push(Date.now()) > KEPT_BEATS) beats.shift();
    for (const element of elements) {
      standings.set(element, { beat: beats.at(-1), isRegular: streams.get(element) === beats });
      streams.set(element, beats);
    }
  }

  return {
    ticks,
    noteBeat,
    /** @param {Element} element */
    keepsTime(element) {
      const beats = streamThrough(element) ?? [];
      return goesOn(beats, Date.now()) && isSteady(beats);
    },
    /** @param {Element} element */
    isMoving: (element) => goesOn(streamThrough(element) ?? [], Date.now()),
    /** @param {Element} element */
    isTicking: (element) => ticks(streams.get(element) ?? [], Date.now()),
  };
})();
