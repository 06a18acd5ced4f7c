/** Where things are drawn, for pictures of the page, and which of them a picture must not show. */
(() => {
  const { elementOf, idOf, select } = Inventory;
  const secretFields = () =>
    /** @type {HTMLInputElement[]} */ (select("input, textarea").filter(Secrets.holdsOne));

  /** Each entry lists elements to blank. @type {(() => Element[])[]} */
  const CONCEALED = [
    () => secretFields().filter((field) => field.value),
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

  /** @param {Element} element */
  function exactBox(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height];
  }

  Object.assign(Endpoint.operations, {
    scene: () => ({
      width: innerWidth,
      pinch: { x: visualViewport?.offsetLeft, y: visualViewport?.offsetTop, scale: visualViewport?.scale },
      concealed: CONCEALED.flatMap((list) => list())
        .filter(Tree.isVisible)
        .map(exactBox),
      frames: select("iframe, frame")
        .filter(Tree.isVisible)
        .map((host) => ({ node: idOf(host), box: exactBox(host), ...Aim.frameGeometry(host) })),
    }),
    pixelRatio: () => devicePixelRatio,
    /** These go no further than the worker, which masks them in what it passes on. */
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
