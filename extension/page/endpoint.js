/** Everything that the worker can ask of a page. It loads last. */

/** A failure that the bridge can explain to an agent. `code` becomes the reply's `reason`. */
class PageFault extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

(() => {
  const { elementOf, idOf } = Inventory;

  /** @satisfies {Answerers<ContentOperations>} */
  const operations = {
    async sync(request) {
      const { answeredAt, document, since } = request;
      const tools = PageTools.look(document, !!answeredAt || since === undefined);
      const [changes, secrets] = [Inventory.sync(request), Secrets.report()];
      Causes.noteSync();
      const delta = { ...changes, ...(answeredAt && Causes.report(answeredAt)) };
      return { delta, size: Inventory.entries.size, secrets, tools: await tools };
    },
    ticking: ({ nodes }) =>
      nodes.filter((node) => {
        const entry = Inventory.entries.get(node);
        return entry && Causes.isTicking(entry.element);
      }),
    rest() {
      PageTools.rest();
      Changes.stop();
    },
    heedListeners: ({ signal }) => Changes.heedListeners(signal),

    /** Lets the worker tell this document's execution context from the others. */
    markWorld: ({ mark }) => Reflect.set(globalThis, "worldMark", mark),

    matching: Queries.matching,
    ...XPath,
    inView: ({ controlsOnly }) => Viewport.inView(controlsOnly),
    boxInFrame: ({ node }) => Queries.boxOf(elementOf(node)),
    placeInPage({ node }) {
      const [x, y] = Queries.boxOf(elementOf(node));
      const boxes = Tree.lineage(elementOf(node)).slice(1);
      return boxes.reduce(([left, top], box) => [left + box.scrollLeft, top + box.scrollTop], [x, y]);
    },
    scrollPosition: ({ node }) => Aim.scrollPosition(elementOf(node)),
    elementAt: ({ point }) => Queries.at(point),
    focused: () => idOf(Tree.focused() ?? document.documentElement),
    getViewport: Queries.viewport,
    inspectTarget: (request) => Queries.inspect(elementOf(request.node), request),
    properties: ({ node, wanted }) => ({
      value: /** @type {Record<string, unknown>} */ (Queries.excerpt(elementOf(node), wanted)),
    }),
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
      return { point, box: { node: idOf(box), ...Aim.scrollPosition(box) } };
    },
    centre: ({ node }) => Aim.centre(elementOf(node)),
    revealPoint: ({ node, x, y }) => Aim.reveal(elementOf(node), { x, y }),
    scrollToY({ node, y }) {
      const { box } = Aim.wheelSpot(node ? elementOf(node) : null, false);
      const before = Aim.scrollPosition(box);
      Aim.scrollable(box).scrollTo({ top: y ?? 0, behavior: "instant" });
      return { before, after: Aim.scrollPosition(box) };
    },
    scrollExactly: ({ node, left, top }) =>
      Aim.scrollable(elementOf(node)).scrollTo({ left, top, behavior: "instant" }),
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
    readField: ({ expected }) => Fields.readBack(expected),
    choose: ({ node, options }) =>
      Fields.choose(/** @type {HTMLSelectElement} */ (elementOf(node)), options.map(elementOf)),
    setValue: ({ node, value }) => Fields.setValue(/** @type {HTMLInputElement} */ (elementOf(node)), value),
    giveFiles: ({ node, files }) => Fields.giveFiles(elementOf(node), files),

    syntheticClick: ({ node, ...gesture }) => Synthetic.click(elementOf(node), gesture),
    syntheticHover: ({ node }) => Synthetic.hover(elementOf(node)),
    syntheticPress: ({ node, stroke }) => Synthetic.press(elementOf(node), stroke),
    syntheticInsert: ({ text }) => Synthetic.insert(text),
    syntheticScroll: ({ node, deltaX, deltaY }) =>
      Aim.scrollable(elementOf(node)).scrollBy({ left: deltaX, top: deltaY, behavior: "instant" }),

    ...Witness,
    pixelRatio: () => devicePixelRatio,

    lookAtTools: ({ document }) => PageTools.look(document, true),
    probeTools: PageTools.probe,
    toolForm: ({ name }) => PageTools.formOf(name),
    startTool: PageTools.start,
    toolOutcome: PageTools.outcome,
    cancelTool: PageTools.cancel,

    ...Sight,
    secrets: Secrets.report,
    drawnText: Repeats.drawnText,
    attributeValues: Repeats.attributeValues,
    markSecret({ node }) {
      const field = elementOf(node);
      Secrets.mark(field);
      return { slot: Secrets.slotOf(field), origin };
    },
  };

  /** @typedef {AssertNone<UndeclaredAnswers<typeof operations, ContentOperations>>} Undrifted */

  /** @param {{op: Operation, args: never}} message */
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
})();
