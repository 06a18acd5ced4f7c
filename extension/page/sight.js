/** Where things are drawn, for pictures of the page, and which of them a picture must not show. */
(() => {
  const { elementOf, idOf, select } = Inventory;
  const secretFields = () =>
    /** @type {HTMLInputElement[]} */ (select("input, textarea, [contenteditable]").filter(Secrets.holdsOne));

  /** Each entry lists elements to blank. @type {(() => Element[])[]} */
  const CONCEALED = [
    () => secretFields().filter((field) => field.value ?? field.textContent),
    // These can show any site, and nothing says which. Only the page's own drawings are let through.
    () => /** @type {HTMLObjectElement[]} */ (select("object, embed")).filter((host) => !isOwnDrawing(host)),
  ];

  /** @param {HTMLObjectElement} host */
  function isOwnDrawing(host) {
    try {
      return !!host.getSVGDocument();
    } catch {
      return false;
    }
  }

  /** @param {DOMRect} rectangle */
  const asBox = ({ x, y, width, height }) => [x, y, width, height];
  /** @param {Element} element */
  const exactBox = (element) => asBox(element.getBoundingClientRect());

  Object.assign(Endpoint.operations, {
    /** @param {{repeated: string[]}} request The secrets that the page's text holds. */
    scene: ({ repeated }) => ({
      width: innerWidth,
      pinch: { x: visualViewport?.offsetLeft, y: visualViewport?.offsetTop, scale: visualViewport?.scale },
      concealed: [
        ...CONCEALED.flatMap((list) => list())
          .filter(Tree.isVisible)
          .map(exactBox),
        ...Repeats.boxesOf(repeated)
          .filter(({ width }) => width)
          .map(asBox),
      ],
      frames: select("iframe, frame")
        .filter(Tree.isVisible)
        .map((host) => ({ node: idOf(host), box: exactBox(host), ...Aim.frameGeometry(host) })),
    }),
    pixelRatio: () => devicePixelRatio,
    /** For the worker alone: some are too short or too common for its vault. */
    secretValues: () => secretFields().map((field) => field.value),
    /** @param {{node: number}} target */
    centre: ({ node }) =>
      elementOf(node).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" }),
    /** @param {{node: number, y: number}} target */
    scrollTo({ node, y }) {
      const { box } = Aim.wheelSpot(node ? elementOf(node) : null, false);
      const before = Aim.scrollPosition(box);
      (box === document.documentElement ? window : box).scrollTo({ top: y, behavior: "instant" });
      return { before, after: Aim.scrollPosition(box) };
    },
    /** Lets the worker tell this document's execution context from the others. @param {{mark: string}} request */
    markWorld: ({ mark }) => Reflect.set(globalThis, "worldMark", mark),
  });
})();
