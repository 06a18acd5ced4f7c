/** Keeps the messages that a page shows, since one may have gone again before the next sync. */
const Messages = (() => {
  const LIVE = "output, [role~=alert], [role~=status], [aria-live=polite], [aria-live=assertive]";
  const URGENT = "[role~=alert], [aria-live=assertive]";
  /** What comes and goes in these is no message. */
  const BUSY_PLACES = `tr, svg, pre, select, textarea, head, [contenteditable], [role~=row], [role~=listbox],
    [role~=menu], [role~=tooltip], [role~=tree], [role~=grid], [role~=timer], [role~=marquee], [role~=progressbar],
    [role~=textbox], [role~=code]`;
  const NO_MESSAGE =
    "input, textarea, select, table, dialog, [role~=dialog], [role~=listbox], [role~=menu], [role~=tooltip]";
  /** Longer ones are left out and not cut, since a cut could halve a secret. */
  const LONGEST = { live: 4000, other: 400 };
  const MAX_PARTS = 80;
  const MAX_CANDIDATES = 40;
  const MAX_SHOWING = 60;
  const MAX_UNREPORTED = 100;
  const FEW = 3;
  /** Milliseconds between looks at a page that keeps changing. */
  const PAUSE = 50;
  /** For how long after a change a message may still be fading in. */
  const FADE = 1000;
  /** With no role to go by, a message stays for about as long as it takes to read. */
  const LIFE = { shortest: 200, longest: 12_000 };

  /** @type {Map<Element, Candidate>} */
  const candidates = new Map();
  /** @type {Map<Element, Showing>} */
  const showing = new Map();
  /** By serial. @type {Map<number, Showing>} */
  const unreported = new Map();
  /** The latest messages in each place: by the element that holds them, and then by their kind. @type {WeakMap<Element, Map<string, Showing[]>>} */
  const histories = new WeakMap();
  /** Hidden since the inventory last looked. @type {WeakSet<Element>} */
  const withdrawn = new WeakSet();
  let lastSerial = 0;
  let lookedAt = 0;
  let inputAt = 0;
  let isDue = false;

  /** @param {string} text */
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();
  /** @param {string} one @param {string} other */
  const isTick = (one, other) => one.replace(/\d+/g, "0") === other.replace(/\d+/g, "0");
  /** @param {Element} element */
  const isDrawn = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });

  /** Empty if it is hidden, or too much for a message. @param {Element} root @param {number} longest */
  function textOf(root, longest) {
    if (!root.isConnected || !(isDrawn(root) || getComputedStyle(root).display === "contents")) return "";
    if (Tree.lineage(root).some(Secrets.covers)) return "";
    let [text, parts] = ["", 0];
    /** @param {Element} element */
    function gather(element) {
      const style = getComputedStyle(element);
      const isHidden = style.display === "none" || style.visibility !== "visible" || style.opacity === "0";
      if (isHidden || /^(button|select|textarea|script|style)$/.test(element.localName)) return;
      const gap = /^(inline|contents)/.test(style.display) && element.localName !== "br" ? "" : " ";
      text += gap;
      if (Secrets.covers(element) || Secrets.isDotted(style)) text += Secrets.MASK;
      else {
        for (const node of Tree.childrenOf(element)) {
          if (node instanceof Text) text += node.data;
          else if (node instanceof Element && ++parts <= MAX_PARTS) gather(node);
        }
      }
      text += gap;
    }
    gather(root);
    text = squeeze(text).toWellFormed();
    return parts > MAX_PARTS || text.length > longest ? "" : text;
  }

  /** `closest`, on through a few shadow roots. @param {Element} element @param {string} selector */
  function around(element, selector) {
    for (let inner = element; ; ) {
      const [found, root] = [inner.closest(selector), inner.getRootNode()];
      if (found || !(root instanceof ShadowRoot)) return found;
      inner = root.host;
    }
  }

  /** The first few that have anything to say. @param {Element} element */
  const regionsIn = (element) =>
    [element, Tree.shadowOf(element)]
      .flatMap((scope) => [...(scope?.querySelectorAll(LIVE) ?? [])].slice(0, MAX_CANDIDATES))
      .filter((region) => region.textContent?.trim() || region.querySelector("slot"))
      .slice(0, FEW);

  /** @param {Element} element @param {Element} holder @param {string} before What it said until now. */
  function consider(element, holder, before = "") {
    if (showing.has(element) || candidates.has(element)) return;
    const isLive = !!around(element, LIVE);
    // What shows during a drag is the thing's picture, or a hint where to drop it.
    if (!isLive && Drags.isUnderWay()) return;
    // What the parser adds is the page itself.
    if (!isLive && document.readyState === "loading") return;
    if (candidates.size >= MAX_CANDIDATES * (isLive ? 2 : 1)) return;
    if (isLive ? element.closest("tr, [role~=row]") : element.closest(BUSY_PLACES)) return;
    candidates.set(element, { holder, before: squeeze(before), at: Date.now() });
  }

  /** @param {Element} element */
  function wasHidden(element) {
    const look = Inventory.entries.get(Inventory.has(element) ? Inventory.idOf(element) : 0)?.look;
    const { VISIBLE, TRANSPARENT } = Records.Flag;
    return withdrawn.has(element) || (look !== undefined && (look & (VISIBLE | TRANSPARENT)) !== VISIBLE);
  }

  /** @param {MutationRecord} record @param {Element} target */
  function noteMutation(record, target) {
    if (record.attributeName) {
      const isSmall = target.childElementCount <= FEW;
      const revealed = [target, ...(isSmall ? target.children : [])].find(wasHidden);
      if (revealed) consider(revealed, target);
      return;
    }
    const added = record.addedNodes.length > MAX_CANDIDATES ? [] : [...record.addedNodes];
    const elements = added.filter((node) => node instanceof Element);
    const hasText =
      record.type === "characterData" || added.some((node) => node instanceof Text && node.data.trim());
    if (hasText) {
      const removed = record.removedNodes.length > MAX_PARTS ? [] : [...record.removedNodes];
      const before = record.oldValue ?? removed.map((node) => node.textContent).join("");
      const region = target.closest(LIVE);
      // A region of several messages announces each by itself.
      const isWhole = region && (region.childElementCount <= 1 || !region.matches("[aria-live]:not([role])"));
      consider(isWhole && region.childElementCount <= FEW ? region : target, target, before);
    } else if (elements.length <= FEW || target.closest(LIVE)) {
      for (const element of elements) consider(element, target);
    }
  }

  function lookSoon() {
    if (isDue || !(candidates.size || showing.size)) return;
    isDue = true;
    // A timer would be taken for the page's own.
    const delay = Math.max(0, lookedAt + PAUSE - Date.now());
    scheduler.postTask(
      () => {
        isDue = false;
        look();
      },
      { delay },
    );
  }

  /** @param {Element} element @returns {Showing["role"]} */
  function roleOf(element) {
    const region = around(element, LIVE);
    if (region && Concealment.isOnlySpoken(region)) return "spoken";
    if (region) return region.matches(URGENT) ? "alert" : "status";
    const boxes = Tree.lineage(element).slice(0, FEW);
    const floating = boxes.find((box) => getComputedStyle(box).position === "fixed");
    return floating && floating.childElementCount <= MAX_CANDIDATES && textOf(floating, LONGEST.live)
      ? "toast"
      : "text";
  }

  /** @param {Element} element @param {Element} holder */
  function historyOf(element, holder) {
    const kinds = histories.get(holder) ?? new Map();
    histories.set(holder, kinds);
    const kind = element === holder ? "" : `${element.localName} ${element.classList[0]}`;
    if (!kinds.has(kind) && kinds.size >= MAX_CANDIDATES) kinds.clear();
    if (!kinds.has(kind)) kinds.set(kind, []);
    return /** @type {Showing[]} */ (kinds.get(kind));
  }

  /** Whether the last few came at a steady pace. @param {Showing[]} history */
  function isSteady(history) {
    const gaps = history.slice(1).map((message, index) => message.since - history[index].since);
    return gaps.length >= FEW && Math.max(...gaps) <= Math.min(...gaps) * 1.5 + 2 * PAUSE;
  }

  /** @param {Showing} message @param {Showing["state"]} state */
  function setState(message, state) {
    message.state = state;
    unreported.set(message.serial, message);
    if (unreported.size <= MAX_UNREPORTED) return;
    const all = [...unreported.values()];
    unreported.delete(
      (all.find(({ state, role }) => state === "routine" || role === "text") ?? all[0]).serial,
    );
  }

  /** @param {Element} element @param {Candidate} candidate @param {string} text @param {Showing[]} ended */
  function begin(element, { holder, before }, text, ended) {
    const role = roleOf(element);
    const history = historyOf(element, holder);
    const replaced = ended.find((message) => message === history.at(-1));
    if (replaced?.text === text) {
      // It was only redrawn.
      ended.splice(ended.indexOf(replaced), 1);
      showing.set(element, Object.assign(replaced, { element }));
      return;
    }
    const isBare = role === "text" || role === "toast";
    if (
      isBare &&
      (text.length > LONGEST.other || element.matches(NO_MESSAGE) || element.querySelector(NO_MESSAGE))
    )
      return;
    if (role === "text" && (!/\p{L}/u.test(text) || element.closest("li") || isTick(before, text))) return;
    // A link that comes by itself is on offer, as a suggestion is, and tells nothing.
    if (role === "text" && element !== holder && element.matches("a[href]")) return;
    /** @type {Showing} */
    const message = {
      serial: ++lastSerial,
      element,
      holder,
      role,
      text,
      before: replaced?.text ?? before,
      since: Date.now(),
      state: "showing",
      isReported: false,
    };
    if (replaced) replaced.next = text;
    history.push(message);
    history.splice(0, history.length - FEW - 1);
    const isRotation = role !== "alert" && history.slice(1).every((one) => one.before) && isSteady(history);
    // An agent that acts at a steady pace makes its own toasts come at one.
    const isPeriodic =
      role !== "alert" &&
      !message.before &&
      message.since - inputAt > 2 * FADE &&
      isSteady(history) &&
      (role === "text" || message.since - history[0].since > 5 * FADE);
    if (isRotation) for (const earlier of history) setState(earlier, "routine");
    const isClock = role !== "alert" && isTick(message.before, text);
    setState(message, isRotation || isPeriodic || isClock ? "routine" : "showing");
    showing.set(element, message);
    if (showing.size > MAX_SHOWING) {
      const all = [...showing.values()];
      showing.delete((all.find(({ role }) => role === "text") ?? all[0]).element);
    }
  }

  /** Whether a message that has just gone was worth reading. @param {Showing} message */
  function wasNews({ role, text, before, next, since, element, holder }) {
    if (role === "alert") return true;
    if (next && isTick(text, next)) return false;
    if (role === "status" || role === "spoken") return true;
    const life = Date.now() - since;
    // What input may have closed is a hint, a menu or a thing being dragged.
    if (life < LIFE.shortest || inputAt >= since) return false;
    if (role === "toast") return true;
    const others = holder.childElementCount > MAX_CANDIDATES ? [] : [...holder.children];
    if (others.some((other) => textOf(other, LONGEST.other) === text)) return false;
    // Like one that was drawn anew, one that is still there in other words has not gone.
    const said = next || textOf(element, LONGEST.live);
    const hasReverted = element.isConnected && said ? said === before : !before && !said;
    return hasReverted && life < LIFE.longest;
  }

  function look() {
    const now = Date.now();
    lookedAt = now;
    /** @type {Showing[]} */
    const ended = [];
    for (const [element, message] of showing) {
      if (message.role === "text" && now - message.since > LIFE.longest) showing.delete(element);
      else if (textOf(element, LONGEST.live) !== message.text) {
        showing.delete(element);
        ended.push(message);
        if (element.isConnected) candidates.set(element, { holder: message.holder, before: "", at: now });
        if (element.isConnected && !isDrawn(element)) withdrawn.add(element);
      }
    }
    for (const [element, candidate] of candidates) {
      const regions = around(element, LIVE) ? [] : regionsIn(element);
      for (const region of regions) consider(region, candidate.holder);
      if (regions.length) {
        candidates.delete(element);
        continue;
      }
      const text = textOf(element, LONGEST.live);
      const mayFadeIn = element.checkVisibility() && !isDrawn(element) && now - candidate.at < FADE;
      if (!text && mayFadeIn) continue;
      candidates.delete(element);
      if (!text) continue;
      withdrawn.delete(element);
      if (![...showing.keys()].some((other) => other.contains(element)))
        begin(element, candidate, text, ended);
    }
    for (const message of ended) {
      if (message.state === "showing") setState(message, wasNews(message) ? "over" : "routine");
    }
    if (candidates.size) lookSoon();
  }

  /** What has become of the messages since the last report. @returns {Protocol.PageMessage[]} */
  function report() {
    look();
    /** @param {Element} element */
    const nodeOf = (element) => (Inventory.has(element) ? Inventory.idOf(element) : 0);
    const due = [...unreported.values()].sort((one, other) => one.serial - other.serial);
    unreported.clear();
    return due.map((message) => {
      const { serial, role, text, state, isReported } = message;
      message.isReported = true;
      const [node, holder] = [message.element, message.holder].map(nodeOf);
      return { serial, node, holder, role, text, state, isNew: !isReported };
    });
  }

  function forget() {
    for (const collection of [candidates, showing, unreported]) collection.clear();
  }

  return {
    noteMutation,
    lookSoon,
    report,
    forget,
    noteInput() {
      inputAt = Date.now();
    },
  };
})();
