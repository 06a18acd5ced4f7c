/** What a picture of the page shows, and which parts of it would give a secret away. */

/** Finds where the page repeats a secret. Only the worker knows what one is, so it is shown the text. */
const Repeats = (() => {
  /** A shorter one counts only as a whole word. */
  const UNMISTAKABLE = 8;
  const LETTER = /[\p{L}\p{N}]/u;
  const MAX_LINES = 4;

  function textNodes() {
    const hosts = [...Inventory.entries.values()].flatMap(({ shadow }) => shadow ?? []);
    const nodes = [];
    for (const scope of [document, ...hosts]) {
      const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
    }
    return nodes;
  }

  /** The elements that draw text which is in no text node. */
  const captioned = () =>
    Inventory.select("input:not([type=hidden]), textarea, select, img[alt]").map((element) => ({
      element,
      text: ["value", "placeholder", "alt", "textContent"].map((key) => Reflect.get(element, key)).join("\n"),
    }));

  /** Both apart and run together, since a secret may fill a cell or be spread over several spans. */
  function drawnText() {
    const runs = textNodes().map((node) => node.data);
    return [runs.join("\n"), runs.join(""), ...captioned().map(({ text }) => text)].join("\n");
  }

  /** The whole element, unless it holds much else. @param {Text} node @returns {DOMRect[]} */
  function boxesAround(node) {
    const range = new Range();
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()];
    const whole = lines.length ? node.parentElement?.getBoundingClientRect() : null;
    return whole && whole.height <= lines[0].height * MAX_LINES ? [whole, ...lines] : lines;
  }

  /** @param {string[]} secrets As they are written in the page. @returns {DOMRect[]} */
  function boxesOf(secrets) {
    if (!secrets.length) return [];
    const nodes = textNodes();
    const text = nodes.map((node) => node.data).join("");
    const starts = [0];
    for (const node of nodes) starts.push(starts[starts.length - 1] + node.length);
    const edges = new Set(starts);
    const isEdge = (/** @type {number} */ at, /** @type {number} */ beside) =>
      edges.has(at) || !LETTER.test(text[beside]);
    const covered = new Uint8Array(text.length);
    for (const secret of secrets) {
      for (let from = text.indexOf(secret); from >= 0; from = text.indexOf(secret, from + 1)) {
        const to = from + secret.length;
        if (secret.length >= UNMISTAKABLE || (isEdge(from, from - 1) && isEdge(to, to)))
          covered.fill(1, from, to);
      }
    }
    const repeating = nodes.filter((_, index) =>
      covered.subarray(starts[index], starts[index + 1]).includes(1),
    );
    const fields = captioned().filter(({ text }) => secrets.some((secret) => text.includes(secret)));
    return [
      ...repeating.flatMap(boxesAround),
      ...fields.map(({ element }) => element.getBoundingClientRect()),
    ];
  }

  /** @param {{names: string[] | null}} request With no names, those of every attribute. */
  function attributeValues({ names }) {
    /** @type {[string, string][]} */
    const pairs = [];
    for (const element of Inventory.select("*")) {
      if (!element.hasAttributes()) continue;
      for (const name of element.getAttributeNames()) {
        const plain = name.replace(/^.*:/, "").toLowerCase();
        if (!names || names.includes(plain)) pairs.push([plain, element.getAttribute(name) ?? ""]);
      }
    }
    return pairs;
  }

  /** The document's own and those of its links, each once. */
  function addresses() {
    const links = Inventory.select("a[href], area[href]").map(
      (link) => URL.parse(link.getAttribute("href") ?? "", link.baseURI)?.href ?? "",
    );
    return [...new Set([location.href, ...links])];
  }

  return { boxesOf, drawnText, attributeValues, addresses };
})();

/** Where things are drawn, for pictures of the page, and which of them a picture must not show. */
const Sight = (() => {
  const { idOf, select } = Inventory;
  const secretFields = () =>
    /** @type {HTMLInputElement[]} */ (select("input, textarea, [contenteditable]").filter(Secrets.holdsOne));

  const concealed = () => [
    ...secretFields().filter((field) => field.value ?? field.textContent),
    // These can show any site, and nothing says which. Only the page's own drawings are let through.
    .../** @type {HTMLObjectElement[]} */ (select("object, embed")).filter((host) => !isOwnDrawing(host)),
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

  return {
    /** @param {{repeated: string[]}} request The secrets that the page's text holds. */
    scene: ({ repeated }) => ({
      width: innerWidth,
      pinch: {
        x: visualViewport?.offsetLeft ?? 0,
        y: visualViewport?.offsetTop ?? 0,
        scale: visualViewport?.scale ?? 1,
      },
      concealed: [
        ...concealed().filter(Tree.isVisible).map(exactBox),
        ...Repeats.boxesOf(repeated)
          .filter(({ width }) => width)
          .map(asBox),
      ],
      frames: select("iframe, frame")
        .filter(Tree.isVisible)
        .map((host) => ({ node: idOf(host), box: exactBox(host), ...Aim.frameGeometry(host) })),
    }),
    /** For the worker alone: some are too short or too common for its vault. */
    secretValues: () => secretFields().map((field) => field.value ?? field.textContent),
  };
})();
