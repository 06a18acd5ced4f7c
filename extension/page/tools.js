/** The page's WebMCP tools: asks worker/tools/model-context.js in the page's world, and adds what forms say. */
const PageTools = (() => {
  const [FORM_ROUND_MS, FORM_MS] = [20, 500];
  /** Less than the worker gives this frame. */
  const PATIENCE_MS = window === top ? 3000 : 1500;

  let channel = "";
  let lastId = 0;
  /** @type {string[]} */
  let formTools = [];
  /** Forms that were waited for and did not turn into tools, or out of them. */
  let awaitedForms = "";
  /** @type {ToolReport | null} */
  let latest = null;
  /** Whether an earlier look is still unanswered, so that waiting again would be in vain. */
  let isOverdue = false;
  /** @type {Promise<Protocol.PageToolResult>} */
  let outcome = Promise.resolve({ fate: "interrupted" });

  function markDirty() {
    if (chrome.runtime?.id) chrome.runtime.sendMessage("dirty").catch(() => {});
  }

  /** Null if nothing listens, as after document.open(). @param {string} op @param {object} args @returns {Promise<any>} */
  async function ask(op, args = {}) {
    const id = ++lastId;
    /** @type {PromiseWithResolvers<any>} */
    const { promise: answer, resolve } = Promise.withResolvers();
    addEventListener(`${channel}:${id}`, resolve, { once: true });
    const request = new CustomEvent(channel, { detail: JSON.stringify({ id, op, args }), cancelable: true });
    if (!dispatchEvent(request)) return JSON.parse((await answer).detail);
    removeEventListener(`${channel}:${id}`, resolve);
    return null;
  }

  /** A field can hide any of its form's properties. @param {Element} form @param {string} name */
  const attribute = (form, name) => Element.prototype.getAttribute.call(form, name);

  /** @param {boolean} everywhere In shadow roots too, which takes a search. */
  function forms(everywhere) {
    const all = everywhere ? Inventory.select("form[toolname]") : [...document.forms];
    return new Map(all.reverse().map((form) => [attribute(form, "toolname") ?? "", form]));
  }

  /** A form becomes a tool, or stops being one, some time after the DOM changes. @param {ToolReport} report */
  function lagging(report) {
    const listed = new Set(report.tools.map((tool) => tool.name));
    const declared = forms(listed.size > 0);
    const coming = [...declared.keys()].filter((name) => name && !listed.has(name));
    return [...coming, ...formTools.filter((name) => listed.has(name) && !declared.has(name))].join();
  }

  /** @param {boolean} thorough */
  async function list(thorough) {
    /** @type {ToolReport} */
    let report = await ask("look", { thorough });
    if (!report?.mechanism.lists) return report;
    const deadline = Date.now() + FORM_MS;
    while (Date.now() < deadline && ![awaitedForms, ""].includes(lagging(report))) {
      await new Promise((resolve) => setTimeout(resolve, FORM_ROUND_MS));
      report = await ask("look", { thorough: true });
    }
    awaitedForms = lagging(report);
    const declared = forms(report.tools.length > 0);
    formTools = [];
    for (const tool of report.tools) {
      const form = declared.get(tool.name);
      if (!form) continue;
      formTools.push(tool.name);
      tool.autosubmit = attribute(form, "toolautosubmit") !== null;
    }
    // This world has a modelContext only if the browser does.
    const isBuiltIn = "modelContext" in document || "modelContext" in navigator;
    if (!isBuiltIn) report.mechanism.kind = "polyfill";
    return report;
  }

  /** Never fails, so that no page can spoil a sync. The page cannot guess its document's id. @param {{document: string, thorough: boolean}} request */
  function look({ document, thorough }) {
    channel = document;
    addEventListener(`${channel}:changed`, markDirty);
    return isOverdue ? unanswered() : inTime(list(thorough).catch(() => null));
  }

  /** @returns {ToolReport} */
  function unanswered() {
    return {
      tools: latest?.tools ?? [],
      mechanism: {
        kind: "polyfill",
        lists: true,
        ...latest?.mechanism,
        problem: "getTools() has not answered",
      },
    };
  }

  /** @param {Promise<ToolReport | null>} listing @returns {Promise<ToolReport | null>} */
  async function inTime(listing) {
    // The sync's walk goes first, and its time is not the page's.
    await null;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        isOverdue = true;
        resolve(unanswered());
      }, PATIENCE_MS);
      listing.then((report) => {
        clearTimeout(timer);
        if (isOverdue) markDirty();
        [latest, isOverdue] = [report, false];
        resolve(report);
      });
    });
  }

  /** What a form tool would send. @param {string} name */
  function formOf(name) {
    const form = /** @type {HTMLFormElement | undefined} */ (forms(true).get(name));
    if (!form) return {};
    const fields = /** @type {HTMLInputElement[]} */ ([
      ...Reflect.get(HTMLFormElement.prototype, "elements", form),
    ]);
    const secrets = fields.filter(Secrets.holdsOne).map((field) => field.name);
    return {
      form: Submissions.of(form, Submissions.defaultButton(form)),
      node: Inventory.idOf(form),
      secrets,
    };
  }

  return {
    look,
    formOf,
    probe: () => isOverdue || ask("probe"),
    /** @param {Protocol.ToolStart} request */
    start(request) {
      outcome = ask("call", request).then((result) => result ?? { fate: "changed" });
    },
    outcome: () => outcome,
    cancel: () => ask("cancel"),
    rest: () => channel && ask("rest"),
  };
})();
