/** Everything that the worker can ask of a page. */

/** A failure that the bridge can explain to an agent. `code` becomes the reply's `reason`. */
class PageFault extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Everything that the worker can ask of a page. */
const Endpoint = (() => {
  const { elementOf, idOf } = Inventory;

  /** @type {Record<string, (args: any) => unknown>} */
  const operations = {
    async sync({ answeredAt, document, ...request }) {
      const tools = PageTools.look(document, !!answeredAt || request.since === undefined);
      const delta = { ...Inventory.sync(request), secrets: Secrets.report() };
      Causes.noteSync();
      return { ...delta, ...(answeredAt && Causes.report(answeredAt)), tools: await tools };
    },
    ...PageTools.operations,
    ticking: ({ nodes }) =>
      nodes.filter((/** @type {number} */ node) => {
        const entry = Inventory.entries.get(node);
        return entry && Causes.isTicking(entry.element);
      }),
    rest() {
      PageTools.rest();
      Changes.stop();
    },
    heedListeners: ({ signal }) => Changes.heedListeners(signal),

    matching: (request) => Queries.matching(request),
    inView: ({ controlsOnly }) => Viewport.inView(controlsOnly),
    box: ({ node }) => Queries.boxOf(elementOf(node)),
    place({ node }) {
      const [x, y] = Queries.boxOf(elementOf(node));
      const boxes = Tree.lineage(elementOf(node)).slice(1);
      return boxes.reduce(([left, top], box) => [left + box.scrollLeft, top + box.scrollTop], [x, y]);
    },
    scrollPosition: ({ node }) => Aim.scrollPosition(elementOf(node)),
    at: ({ point }) => Queries.at(point),
    focused: () => idOf(Tree.focused() ?? document.documentElement),
    viewport: Queries.viewport,
    inspect: ({ node, ...request }) => Queries.inspect(elementOf(node), request),
    tryValue: ({ node, value }) => Fields.tryValue(/** @type {HTMLInputElement} */ (elementOf(node)), value),

    introduce: Frames.introduce,
    expectToken: Frames.expectToken,
    token: Frames.token,
    frameGeometry: ({ node }) => Aim.frameGeometry(elementOf(node)),

    aim: ({ node, scroll }) =>
      scroll ? Queries.aim(elementOf(node)) : Queries.wireSpot(Aim.spotInView(elementOf(node))),
    throughFrame: ({ node, point }) => Queries.wireSpot(Aim.throughFrame(elementOf(node), point)),
    isHovered: ({ node }) => Aim.surfacesOf(elementOf(node)).some((surface) => surface.matches(":hover")),
    wheelSpot({ node, sideways }) {
      const { box, point } = Aim.wheelSpot(node ? elementOf(node) : null, sideways);
      return { node: idOf(box), point, position: Aim.scrollPosition(box) };
    },
    nextFrame: Tree.nextFrame,

    begin({ startedAt, guarded, isTarget }) {
      if (startedAt) Causes.begin();
      if (guarded) Guard.raise(isTarget);
    },
    clear: Guard.clear,
    async poll({ answeredAt, requested, paint }) {
      const delivery = Guard.lower();
      if (paint) await Tree.nextFrame();
      return { delivery, ...Causes.poll(answeredAt, requested) };
    },
    end: Causes.end,

    focus: ({ node }) => Fields.focus(elementOf(node)),
    prepareField: ({ node }) => Fields.prepare(elementOf(node)),
    paste: ({ text }) => Fields.paste(text),
    readBack: ({ expected }) => Fields.readBack(expected),
    choose: ({ node, options }) =>
      Fields.choose(/** @type {HTMLSelectElement} */ (elementOf(node)), options.map(elementOf)),
    setValue: ({ node, value }) => Fields.setValue(/** @type {HTMLInputElement} */ (elementOf(node)), value),
    giveFiles: ({ node, files }) => Fields.giveFiles(elementOf(node), files),

    syntheticClick: ({ node, ...gesture }) => Synthetic.click(elementOf(node), gesture),
    syntheticHover: ({ node }) => Synthetic.hover(elementOf(node)),
    syntheticPress: ({ node, stroke }) => Synthetic.press(elementOf(node), stroke),
    syntheticInsert: ({ text }) => Synthetic.insert(text),
    syntheticScroll({ node, deltaX, deltaY }) {
      const box = elementOf(node);
      (box === document.documentElement ? window : box).scrollBy({
        left: deltaX,
        top: deltaY,
        behavior: "instant",
      });
    },
  };

  /** @param {{op: string, args: unknown}} message */
  async function answer({ op, args }) {
    try {
      addEventListener("input", Secrets.noteInput, true);
      // Secrets are asked for while a page loads, and observing the parser would slow it down.
      if (op !== "secrets") Changes.start();
      return { result: (await operations[op](args)) ?? null };
    } catch (error) {
      const code = error instanceof PageFault ? error.code : "error";
      return { fault: { code, message: error instanceof Error ? error.message : String(error) } };
    }
  }

  chrome.runtime.onConnect.addListener((port) =>
    port.onMessage.addListener(({ id, ...message }) =>
      answer(message)
        .then((answered) => port.postMessage({ id, ...answered }))
        // The worker that asked has ended.
        .catch(() => {}),
    ),
  );

  // For every frame at once, also from a worker that has no port to it.
  chrome.runtime.onMessage.addListener((message) => void answer(message));

  return { operations };
})();

/** What the steps of a Chrome Recorder file need of a page, beyond the ordinary actions. */
(() => {
  /** The part of `holder` that `wanted` has keys for. @param {any} holder @param {unknown} wanted @returns {unknown} */
  function excerpt(holder, wanted) {
    if (!(holder instanceof Object)) return holder;
    if (!(wanted instanceof Object)) return {};
    const isSecret = holder instanceof Element && Secrets.holdsOne(holder);
    const entries = Object.entries(wanted).map(([key, inner]) => {
      const value = excerpt(holder[key], inner);
      return [key, isSecret && value && /value|html|text/i.test(key) ? Secrets.MASK : value];
    });
    return Object.fromEntries(entries);
  }

  Object.assign(Endpoint.operations, {
    /** @param {{node: number, wanted: object}} request */
    properties: ({ node, wanted }) => ({ value: excerpt(Inventory.elementOf(node), wanted) }),
    /** @param {{node: number, left: number, top: number}} request */
    scrollExactly({ node, left, top }) {
      const box = Inventory.elementOf(node);
      (box === document.documentElement ? window : box).scrollTo({ left, top, behavior: "instant" });
    },
    /** Scrolls a point of an element into view. @param {{node: number, x: number, y: number}} request */
    reveal({ node, x, y }) {
      const element = Inventory.elementOf(node);
      const isInView = () => {
        const { left, top } = element.getBoundingClientRect();
        return Tree.lineage(Tree.at({ x: left + x, y: top + y })).includes(element);
      };
      if (!isInView()) element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      const { left, top } = element.getBoundingClientRect();
      if (!isInView())
        scrollBy({ left: left + x - innerWidth / 2, top: top + y - innerHeight / 2, behavior: "instant" });
    },
  });
})();
