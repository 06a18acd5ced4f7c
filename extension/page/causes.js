/** Tells what an action changed from what the page changed by itself meanwhile. */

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

/** Traces each change to its cause, within an action's window. */
const Causes = (() => {
  const INPUT_EVENTS = `pointerover pointermove pointerdown mouseover mouseenter mousemove mousedown pointerup
    mouseup click dblclick contextmenu auxclick keydown keypress keyup beforeinput input change submit reset
    paste wheel dragstart dragenter dragover drop dragend focusin focusout toggle`.split(/\s+/);
  /** Work that a framework schedules with no timer lands within this many milliseconds. */
  const PROMPT = 150;
  /** A change this soon after an answer from the server is taken to show that answer. */
  const AFTER_ANSWER = 100;
  const QUIET = 25;
  const SAME_BEAT = 12;
  const KEPT_BEATS = 12;
  const KEPT_SPANS = 300;

  /**
   * Changes that share an element form one stream, as the slides of a carousel do.
   * @type {WeakMap<Element, Stream>}
   */
  const streams = new WeakMap();
  /** @type {WeakMap<Element, {beat?: number, isRegular: boolean}>} */
  const standings = new WeakMap();
  /** What has changed outside any input event since the diff began. @type {Map<Element, Stream>} */
  let indirect = new Map();
  /** The streams last judged to be the action's doing. @type {Stream[]} */
  let effects = [];
  /** @type {Map<HTMLInputElement, string>} */
  let values = new Map();
  let watchingSince = 0;
  /** @type {ActionWindow | null} */
  let action = null;

  /** Ids of timers and frame requests count up, so a jump shows that the page asked for some. */
  function takeIds() {
    const ids = { timer: window.setTimeout(() => {}), frame: requestAnimationFrame(() => {}) };
    clearTimeout(ids.timer);
    cancelAnimationFrame(ids.frame);
    return ids;
  }

  /** @param {ActionWindow} current */
  function closeEvent(current) {
    if (!current.ids) return;
    const ids = takeIds();
    current.setTimer ||= ids.timer > current.ids.timer + 1;
    current.askedFrame ||= ids.frame > current.ids.frame + 1;
    current.ids = null;
    current.spans[current.spans.length - 1].to = Date.now();
  }

  /** @param {ActionWindow} current @param {Event} event */
  function openEvent(current, event) {
    if (current.event?.eventPhase) return;
    closeEvent(current);
    // By the time of an input event, the value that it announces is already there.
    if (!/move|over|^input$/.test(event.type)) noteValues();
    current.event = event;
    current.ids = takeIds();
    current.spans = [...current.spans.slice(-KEPT_SPANS), { from: Date.now(), to: Date.now() }];
    // The page may stop the event before it bubbles back up to us.
    scheduler.postTask(() => closeEvent(current), { priority: "user-blocking" });
  }

  /** A script can set a field's value with no mutation and no event. */
  function noteValues() {
    const changed = new Set();
    for (const [field, value] of values) {
      if (field.value === value) continue;
      values.set(field, field.value);
      changed.add(field);
    }
    if (changed.size) noteBeat(changed, true);
  }

  /** The next diff starts here, a moment before its action does. */
  function noteSync() {
    if (action) return;
    noteValues();
    values = new Map(Inventory.fields().map((field) => [field, field.value]));
    indirect = new Map();
  }

  /** To have been drawn once together with a clock does not tie an element to it for good. @param {Element} element */
  function streamThrough(element) {
    const [stream, standing] = [streams.get(element), standings.get(element)];
    return standing?.isRegular || standing?.beat === stream?.beats.at(-1) ? stream : undefined;
  }

  /** Called once for each batch of mutations. @param {Set<Element>} elements */
  function noteBeat(elements, polled = false) {
    const now = Math.max(Date.now(), action?.startedAt ?? 0);
    // Observers run between an event's listeners, so an event still in flight made these changes.
    if (action?.event?.eventPhase) {
      for (const element of elements) action.direct.add(element);
      action.lastDirectAt = now;
      return;
    }
    const stream = [...elements].map(streamThrough).find(Boolean) ?? {
      beats: [],
      polled,
    };
    const last = stream.beats.at(-1) ?? 0;
    if (now - last > SAME_BEAT || last < (action?.startedAt ?? 0)) stream.beats.push(now);
    // The oldest beats stay during an action: they show that the stream is older than it.
    if (stream.beats.length > KEPT_BEATS) stream.beats.splice(action ? KEPT_BEATS / 2 : 0, 1);
    for (const element of elements) {
      standings.set(element, { beat: stream.beats.at(-1), isRegular: streams.get(element) === stream });
      streams.set(element, stream);
      indirect.set(element, stream);
    }
  }

  /** Starts a window in which changes are traced to their cause. */
  function begin() {
    end();
    noteValues();
    /** @type {ActionWindow} */
    const current = {
      startedAt: Date.now() + 0.5,
      lastDirectAt: 0,
      lastScrollAt: 0,
      listening: new AbortController(),
      event: null,
      ids: null,
      setTimer: false,
      askedFrame: false,
      requested: false,
      spans: [],
      direct: new Set(),
      scrolled: new Set(),
    };
    const { signal } = current.listening;
    /** @param {Event} event */
    const finishEvent = (event) => {
      if (event !== current.event) return;
      if (!/move|over/.test(event.type)) noteValues();
      closeEvent(current);
    };
    for (const type of INPUT_EVENTS) {
      addEventListener(type, (event) => openEvent(current, event), { capture: true, passive: true, signal });
      addEventListener(type, finishEvent, { passive: true, signal });
    }
    /** @param {Event} event */
    const noteScroll = ({ target }) => {
      current.lastScrollAt = Date.now();
      current.scrolled.add(target instanceof Element ? target : document.documentElement);
    };
    addEventListener("scroll", noteScroll, { capture: true, passive: true, signal });
    action = current;
  }

  /**
   * @param {ActionWindow} current @param {Stream} stream @param {number[]} answeredAt
   * @returns {"caused" | "ambient" | "doubtful" | "unsure"}
   */
  function judge(current, stream, answeredAt) {
    const { startedAt } = current;
    const explained = current.setTimer || current.askedFrame || current.requested || answeredAt.length > 0;
    const rhythm = Rhythm.of(
      stream.beats.map((beat) => beat - startedAt),
      { now: Date.now() - startedAt, watched: stream.polled ? 0 : startedAt - watchingSince, explained },
    );
    const beats = stream.beats.filter((beat) => beat >= startedAt);
    if (rhythm === "ticking" || !beats.length) return "ambient";
    if (answeredAt.some((at) => beats.some((beat) => Math.abs(beat - at) < AFTER_ANSWER))) return "caused";
    if (rhythm === "unsure") return "unsure";
    return explained || beats[0] < (current.spans.at(-1)?.to ?? startedAt) + PROMPT ? "caused" : "doubtful";
  }

  /** @param {ActionWindow} current @param {number[]} answeredAt */
  function judgeAll(current, answeredAt) {
    const distinct = new Set(indirect.values());
    return new Map([...distinct].map((stream) => [stream, judge(current, stream, answeredAt)]));
  }

  /** Whether something that the action changed is still fading or sliding. @param {ActionWindow} current */
  function isAnimating(current) {
    return document.getAnimations().some((animation) => {
      const { effect } = animation;
      if (!(effect instanceof KeyframeEffect) || animation.playState !== "running") return false;
      if (animation instanceof CSSTransition && /color|shadow/.test(animation.transitionProperty))
        return false;
      const isBrief = Number(effect.getComputedTiming().endTime) <= 1000;
      return isBrief && Tree.lineage(effect.target).some((element) => current.direct.has(element));
    });
  }

  /** How the page stands now. @param {number[]} answeredAt When the action's own requests were answered. @param {boolean} requested Whether it seems to have sent any. */
  function poll(answeredAt, requested) {
    if (!action) begin();
    const current = /** @type {ActionWindow} */ (action);
    current.requested ||= requested;
    noteValues();
    const judged = [...judgeAll(current, answeredAt)].filter(([, cause]) => cause !== "ambient");
    const changedAt = Math.max(current.lastDirectAt, ...judged.map(([stream]) => stream.beats.at(-1) ?? 0));
    // What the event's own handlers did is over by the next frame; anything else may be mid-way.
    const lastBeatAt = changedAt > current.lastDirectAt ? changedAt : 0;
    return {
      changedAt,
      busy: Date.now() - Math.max(lastBeatAt, current.lastScrollAt) < QUIET || isAnimating(current),
      unsure: judged.some(([, cause]) => cause === "unsure"),
      setTimer: current.setTimer,
      spans: current.spans,
    };
  }

  /** The cause of each element's change, and what was scrolled. @param {number[]} answeredAt */
  function report(answeredAt) {
    /** @type {Record<number, string>} */
    const causes = {};
    if (!action) return { causes, scrolled: [] };
    noteValues();
    const judged = judgeAll(action, answeredAt);
    effects = [...judged.keys()].filter((stream) => judged.get(stream) === "caused");
    for (const [element, stream] of indirect) {
      if (Inventory.has(element)) causes[Inventory.idOf(element)] = judged.get(stream) ?? "doubtful";
    }
    for (const element of action.direct)
      if (Inventory.has(element)) causes[Inventory.idOf(element)] = "caused";
    const scrolled = [...action.scrolled].filter(Inventory.has).map((element) => ({
      node: Inventory.idOf(element),
      ...Aim.scrollPosition(element),
    }));
    return { causes, scrolled };
  }

  function end() {
    // Or else an agent that acts at a steady pace would make its own effects look like a clock.
    for (const stream of effects.splice(0))
      stream.beats = stream.beats.filter((beat) => beat < (action?.startedAt ?? 0));
    action?.listening.abort();
    action = null;
  }

  /** Whether an element keeps changing with nobody acting on it. @param {Element} element */
  function isTicking(element) {
    const now = Date.now();
    const beats = streams.get(element)?.beats.map((beat) => beat - now - 1) ?? [];
    return (
      beats.length > 2 && Rhythm.of(beats, { now: 0, watched: Infinity, explained: false }) === "ticking"
    );
  }

  return {
    begin,
    poll,
    report,
    end,
    noteBeat,
    noteSync,
    isTicking,
    isActing: () => !!action,
    startWatching() {
      watchingSince = Date.now();
    },
  };
})();
