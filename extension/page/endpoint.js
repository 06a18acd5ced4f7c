/** Everything that the worker can ask of a page. It loads last. */

/** A failure that the bridge can explain to an agent. `code` becomes the reply's `reason`. */
class PageFault extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * Makes an operation on a node of a function that takes its element.
 * @template {Element} Kind @template Args, Result @param {(element: Kind, args: Args) => Result} operation
 * @returns {(args: Args & OnNode) => Result}
 */
const onElement = (operation) => (args) =>
  operation(/** @type {Kind} */ (Inventory.elementOf(args.node)), args);

/** What the worker passes on from the bridge. @satisfies {Answerers<PassedOn>} */
const BridgeOperations = {
  inView: Viewport.inView,
  ticking: ({ nodes }) =>
    nodes.filter((node) => {
      const entry = Inventory.entries.get(node);
      return entry && Rhythm.isTicking(entry.element);
    }),
  focused: () => Inventory.idOf(Surfaces.standIn(Tree.focused() ?? document.documentElement)),
  elementAt: ({ point }) => Queries.at(point),

  getViewport: Queries.viewport,
  boxInFrame: onElement(Queries.boxOf),
  dropSpot: onElement((element, { dragged }) => {
    const { point, cover, untried } = Queries.wireSpot(Drops.rehearse(element, dragged));
    return { point, cover, untried };
  }),
  endDrag: Drags.end,
  scrollPosition: onElement(Aim.scrollPosition),
  scrollableParts: onElement(Scrolling.partsOf),
  scrollToY({ node, y }) {
    const box = Scrolling.boxOf(node ? Inventory.elementOf(node) : null, false);
    const before = Aim.scrollPosition(box);
    Aim.scrollable(box).scrollTo({ top: y ?? 0, behavior: "instant" });
    return { before, after: Aim.scrollPosition(box) };
  },
  scrollExactly: ({ node, left, top }) =>
    Aim.scrollable(Inventory.elementOf(node)).scrollTo({ left, top, behavior: "instant" }),
  centre: onElement(Aim.centre),
  revealPoint: onElement(Aim.reveal),
  nextFrame: Tree.nextFrame,

  inspectTarget: onElement(Queries.inspect),
  blur: onElement((field) => /** @type {HTMLElement} */ (Surfaces.inputOf(field) ?? field).blur()),
  tryValue: onElement(Fields.tryValue),
  readField: Typing.readBack,
  properties: ({ node, wanted }) => ({
    value: /** @type {Record<string, unknown>} */ (Queries.excerpt(Inventory.elementOf(node), wanted)),
  }),
  toolForm: ({ name }) => PageTools.formOf(name),
  teach: Teaching.teach,
  fetchPdf: Pdf.bytes,
};

/** @typedef {AssertNone<UndeclaredAnswers<typeof BridgeOperations, PassedOn>>} Undrifted */

/** What the worker asks on its own account. Its `ask` takes its types from here. */
const WorkerOperations = {
  /** @param {SyncRequest} request @param {(part: WalkedPart) => void} [handOn] */
  async sync(request, handOn) {
    const { trace, document, since, signal, settledAt, search } = request;
    Causes.connect(signal);
    const tools = PageTools.look({ document, thorough: trace || since === undefined, settledAt });
    const [changes, secrets] = [
      Inventory.sync(request, request.inParts ? handOn : undefined),
      Secrets.report(),
    ];
    Causes.noteSync();
    const delta = {
      ...changes,
      messages: Messages.report(),
      ...(trace && Causes.report()),
      late: Causes.takeLate(),
      isPdf: Pdf.isShown(),
    };
    // A search that fails must not cost the bridge these changes.
    const searching = (async () => search && Queries.beginSearch(search))().catch(() => undefined);
    return { delta, size: Inventory.entries.size, secrets, begun: await searching, tools: await tools };
  },
  walkAhead: Inventory.walkAhead,
  beginSearch: Queries.beginSearch,
  rest() {
    PageTools.rest();
    ForeignFrames.restore();
    Changes.stop();
  },
  blankForeignFrames: ForeignFrames.blank,
  heedListeners: Changes.heedListeners,
  /** Lets the worker tell this document's execution context from the others. @param {{mark: string}} request */
  markWorld: ({ mark }) => Reflect.set(globalThis, "worldMark", mark),

  ...Frames,
  frameGeometry: onElement(Aim.frameGeometry),

  aim: onElement(Queries.aim),
  /** @param {OnNode & {point: Point}} request */
  throughFrame: ({ node, point }) => Queries.wireSpot(Aim.throughFrame(Inventory.elementOf(node), point)),
  /** @param {OnNode & {dragged: number | null, scroll: boolean}} request */
  aimDrop: ({ node, dragged, scroll }) =>
    Queries.wireSpot(Drops.spot(Inventory.elementOf(node), dragged, scroll)),
  beginDrag: onElement(Drags.begin),
  holdDrag: Drags.hold,
  isDragSliding: Drags.isSliding,
  /** By the page's own timers, so that those of its own that are due by then have run. @param {{ms: number}} request */
  linger: ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms)),
  isHovered: onElement((element) => Aim.surfacesOf(element).some((surface) => surface.matches(":hover"))),
  /** @param {OnNode & {deltaX: number, deltaY: number}} request */
  beginScroll({ node, ...gesture }) {
    const { box, point } = Scrolling.begin(node ? Inventory.elementOf(node) : null, gesture);
    return { point, box: { node: Inventory.idOf(box), ...Aim.scrollPosition(box) } };
  },
  scrollBox: onElement(Scrolling.move),
  endScroll: Scrolling.end,

  /**
   * Returns whether the page has a tracer.
   * @param {{id: number, isScript: boolean, signal: string, guarded: boolean, isTarget: boolean}} request
   */
  begin({ id, isScript, signal, guarded, isTarget }) {
    const isTraced = Causes.connect(signal);
    Causes.begin({ id, isScript });
    dispatchEvent(new Event("tabwarden:begin"));
    if (guarded) Guard.raise(isTarget);
    return isTraced;
  },
  clear: Guard.clear,
  /** @param {{paint: boolean}} request */
  async poll({ paint }) {
    const delivery = Guard.lower();
    Causes.noteInputEnd();
    if (paint) await Guard.nextFrame();
    return { delivery, ...Causes.poll() };
  },
  end: Causes.end,

  focus: onElement(Fields.focus),
  /** @param {{nodes: number[]}} request */
  describeEditors: ({ nodes }) => nodes.map(Inventory.elementOf).map(Editors.describe),
  prepareField: onElement(Typing.prepare),
  paste: Typing.paste,
  nextBox: Typing.nextBox,
  commitField: Typing.commit,
  choose: onElement(Fields.choose),
  setValue: onElement(Fields.setValue),
  giveFiles: onElement(Fields.giveFiles),

  syntheticClick: onElement(Synthetic.click),
  syntheticHover: onElement(Synthetic.hover),
  syntheticPress: onElement(Synthetic.press),
  syntheticInsert: Synthetic.insert,

  ...Witness,
  pixelRatio: () => devicePixelRatio,

  lookAtTools: PageTools.look,
  probeTools: PageTools.probe,
  startTool: PageTools.start,
  toolOutcome: PageTools.outcome,
  linkedData: PageTools.linkedData,
  leave: PageTools.leave,
  cancelTool: PageTools.cancel,

  runXPath: XPath.runXPath,
  ...Sight,
  secrets: Secrets.report,
  addresses: Repeats.addresses,
  drawnText: Repeats.drawnText,
  attributeValues: Repeats.attributeValues,
  markSecret: onElement((field) => {
    Secrets.mark(field);
    return { slot: Secrets.slotOf(field), origin };
  }),
};

(() => {
  const operations = { ...BridgeOperations, ...WorkerOperations };

  /** @param {{op: Operation, args: never}} message @param {(part: WalkedPart) => void} [handOn] */
  async function answer({ op, args }, handOn) {
    try {
      addEventListener("input", Secrets.noteInput, true);
      // Secrets are asked for while a page loads, and observing the parser would slow it down.
      if (op !== "secrets") Changes.start();
      else if (!Changes.isObserved(document)) FormMembers.search(document);
      return {
        result: (await (op === "sync" ? operations.sync(args, handOn) : operations[op](args))) ?? null,
      };
    } catch (error) {
      const code = error instanceof PageFault ? error.code : "error";
      return { fault: { code, message: error instanceof Error ? error.message : String(error) } };
    }
  }

  chrome.runtime.onConnect.addListener((port) =>
    port.onMessage.addListener(({ id, ...message }) =>
      answer(message, (part) => port.postMessage({ part }))
        .then((answered) => port.postMessage({ id, ...answered }))
        // The worker that asked has ended.
        .catch(() => {}),
    ),
  );

  // For every frame at once, also from a worker that has no port to it.
  chrome.runtime.onMessage.addListener((message) => void answer(message));
})();
