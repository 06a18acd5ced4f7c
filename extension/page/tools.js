/** The page's WebMCP tools: asks worker/tools/model-context.js in the page's world, and adds what forms say. */
const PageTools = (() => {
  const [FORM_ROUND_MS, FORM_MS] = [20, 500];
  /** Less than the worker gives this frame. */
  const PATIENCE_MS = window === top ? 3000 : 1500;

  const TOOL_FORM = "form[toolname], form[tooldescription]";
  const TOOL_NAME = /^[\w.-]{1,128}$/;
  const NAMELESS = `:is(input, select, textarea):not([name]:not([name=""]), :disabled, [readonly],
    [type=hidden i], [type=submit i], [type=image i], [type=reset i], [type=button i])`;
  const [MAX_FORMS, MAX_FAULTS, MAX_TEXT, MAX_RESULT] = [500, 10, 200, 100_000];

  let channel = "";
  let lastId = 0;
  /** @type {string[]} */
  let formTools = [];
  /** Forms that were waited for and did not turn into tools, or out of them. */
  let awaitedForms = "";
  /** Whether anyone has listed this page's tools, which makes a search for faulty forms worth its cost. */
  let wereAskedFor = false;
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

  /** A `beforeunload` listener would hear of every navigation, but would keep a stuck page from being left. @param {{at: number}} request */
  const leave = ({ at }) => void ask("leave", { at });

  /** @param {NavigateEvent} event */
  function noteNavigation({ isTrusted, destination, downloadRequest }) {
    if (isTrusted && !destination.sameDocument && downloadRequest === null) leave({ at: Date.now() });
  }

  function noteInterception() {
    if (navigation.transition) leave({ at: 0 });
  }

  /** The forms that are meant to be tools. @param {boolean} everywhere In shadow roots too, which takes a search. */
  function forms(everywhere) {
    const all = everywhere
      ? Inventory.select(TOOL_FORM)
      : [...document.forms].filter((form) => form.matches(TOOL_FORM));
    return /** @type {HTMLFormElement[]} */ (all);
  }

  /** @param {HTMLFormElement} form */
  const nameOf = (form) => form.getAttribute("toolname") ?? "";

  /** The form that has a name: the first that the browser can have taken. @param {HTMLFormElement[]} all @param {string} name */
  function formNamed(all, name) {
    const named = all.filter((form) => nameOf(form) === name);
    return named.find((form) => form.hasAttribute("tooldescription")) ?? named.at(0);
  }

  /** Why a form can be no tool. @param {HTMLFormElement} form @returns {Protocol.FormFault[]} */
  function faultsOfForm(form) {
    /** @type {Protocol.FormFault["kind"][]} */
    const kinds = [];
    if (!TOOL_NAME.test(nameOf(form))) kinds.push(nameOf(form) ? "badName" : "noName");
    if (!form.getAttribute("tooldescription")) kinds.push("noDescription");
    return kinds.map((kind) => ({ kind }));
  }

  /** What keeps a call from filling a form in, or from sending it. @param {HTMLFormElement} form @returns {Protocol.FormFault[]} */
  function faultsOfFields(form) {
    const fields = /** @type {HTMLInputElement[]} */ ([...form.elements]).filter((field) =>
      field.matches(NAMELESS),
    );
    const submitsItself = form.hasAttribute("toolautosubmit");
    /** @type {Protocol.FormFault[]} */
    const faults = fields.slice(0, MAX_FAULTS).map((field) => {
      const blocks = submitsItself && !form.noValidate && field.validity.valueMissing;
      const kind = blocks ? "blockingField" : field.required ? "requiredField" : "namelessField";
      const label = Names.of(field, Tree.isVisible(field), false).name || field.id || field.type;
      return { kind, field: label.slice(0, MAX_TEXT) };
    });
    return submitsItself || Submissions.defaultButton(form) ? faults : [...faults, { kind: "noButton" }];
  }

  /** A form becomes a tool, or stops being one, some time after the DOM changes. @param {ToolReport} report */
  function lagging(report) {
    const listed = new Set(report.tools.map((tool) => tool.name));
    const sound = forms(listed.size > 0).filter((form) => !faultsOfForm(form).length);
    const declared = new Set(sound.map(nameOf));
    const coming = [...declared].filter((name) => !listed.has(name));
    return [...coming, ...formTools.filter((name) => listed.has(name) && !declared.has(name))].join();
  }

  /** Marks the tools that are forms, and adds the forms that the browser passed over in silence. @param {ToolReport} report */
  function addForms({ tools }) {
    const all = forms(tools.length > 0 || wereAskedFor).slice(0, MAX_FORMS);
    formTools = [];
    for (const [place, form] of all.entries()) {
      const name = nameOf(form);
      const tool = tools.find((other) => other.name === name);
      const [autosubmit, faults] = [form.hasAttribute("toolautosubmit"), faultsOfForm(form)];
      const description = form.getAttribute("tooldescription") ?? "";
      if (!tool && faults.length) {
        tools.push({
          name: name.slice(0, MAX_TEXT) || `(form ${place + 1})`,
          description: description.slice(0, MAX_TEXT),
          autosubmit,
          formFaults: [...faults, ...faultsOfFields(form)],
          stamp: 0,
        });
      } else if (tool && form !== formNamed(all, name)) {
        tool.formFaults = [...(tool.formFaults ?? []), { kind: "sharedName" }];
      } else if (tool && (form.hasAttribute("tooldescription") || !tool.description)) {
        if (!faults.length) formTools.push(name);
        Object.assign(tool, {
          autosubmit,
          formFaults: [...(tool.formFaults ?? []), ...faultsOfFields(form)],
        });
      }
    }
  }

  /** @param {boolean} thorough @param {number} settledAt */
  async function list(thorough, settledAt) {
    /** @type {ToolReport} */
    let report = await ask("look", { thorough, settledAt });
    if (!report?.mechanism.lists) return report;
    const deadline = Date.now() + FORM_MS;
    while (Date.now() < deadline && ![awaitedForms, ""].includes(lagging(report))) {
      await new Promise((resolve) => setTimeout(resolve, FORM_ROUND_MS));
      report = await ask("look", { thorough: true, settledAt });
    }
    awaitedForms = lagging(report);
    addForms(report);
    // This world has a modelContext only if the browser does.
    const isBuiltIn = "modelContext" in document || "modelContext" in navigator;
    if (!isBuiltIn) report.mechanism.kind = "polyfill";
    return report;
  }

  /**
   * Never fails, so that no page can spoil a sync. The page cannot guess its document's id.
   * @param {{document: string, thorough: boolean, settledAt?: number}} request
   */
  function look({ document, thorough, settledAt = 0 }) {
    channel = document;
    addEventListener(`${channel}:changed`, markDirty);
    navigation.addEventListener("navigate", noteNavigation);
    navigation.addEventListener("currententrychange", noteInterception);
    return isOverdue ? unanswered() : inTime(list(thorough, settledAt).catch(() => null));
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
    const form = formNamed(forms(true), name);
    if (!form) return {};
    const fields = /** @type {HTMLInputElement[]} */ ([...form.elements]);
    const secrets = fields.filter(Secrets.holdsOne).map((field) => field.name);
    return {
      form: Submissions.of(form, Submissions.defaultButton(form)),
      node: Inventory.idOf(form),
      secrets,
    };
  }

  /** How a page answers the form tool that loaded it: its JSON-LD, as a list if it has several. @returns {Protocol.PageToolResult | null} */
  function linkedData() {
    const scripts = [...document.querySelectorAll('script[type^="application/ld+json" i]')];
    const texts = scripts.map((script) => script.textContent?.trim() ?? "").filter(Boolean);
    const text = texts.length > 1 ? `[${texts.join()}]` : texts[0];
    return text
      ? { fate: "returned", text: text.slice(0, MAX_RESULT).toWellFormed(), length: text.length }
      : null;
  }

  return {
    look,
    leave,
    formOf,
    linkedData,
    probe() {
      wereAskedFor = true;
      return isOverdue || ask("probe");
    },
    /** @param {Protocol.ToolStart} request */
    start(request) {
      outcome = ask("call", request).then((result) => result ?? { fate: "changed" });
    },
    outcome: () => outcome,
    cancel: () => ask("cancel"),
    rest: () => channel && ask("rest"),
  };
})();
