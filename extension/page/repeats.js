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
    const pairs = [];
    for (const element of Inventory.select("*")) {
      if (!element.hasAttributes()) continue;
      for (const name of element.getAttributeNames()) {
        const plain = name.replace(/^.*:/, "").toLowerCase();
        if (!names || names.includes(plain)) pairs.push([plain, element.getAttribute(name)]);
      }
    }
    return pairs;
  }

  Object.assign(Endpoint.operations, {
    secrets: Secrets.report,
    drawnText,
    attributeValues,
    /** @param {{node: number}} target */
    markSecret({ node }) {
      const field = Inventory.elementOf(node);
      Secrets.mark(field);
      return { slot: Secrets.slotOf(field), origin };
    },
  });

  return { boxesOf };
})();
