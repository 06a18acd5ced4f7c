/**
 * Holds what a page sends on a WebSocket, a data channel or a WebTransport stream. The hook in the page
 * keeps each message, and here they are put to the bridge as writes, and released in their order.
 */
import { Fault, ignore, messageOf } from "../fault.js";
import { isLinked, notify } from "../link/socket.js";
import { messagesOf } from "./bodies.js";
import { AFTERMATH_MS, Heartbeats } from "./heartbeats.js";
import { hookMessages } from "./message-hook.js";
import { addRealmScript, broadcast, callRealm, channelOf, dropRealms, realmsOf } from "./realms.js";
import { addWrite, dropWrites, interception, isHolding } from "./writes.js";

/** @typedef {import("./message-hook.js").Message} Message */
/** @typedef {import("./message-hook.js").Frame} Frame */
/** @typedef {import("./realms.js").Realm} Realm */

const SCRIPT = "messages";
/** What follows a message this soon shares its card. */
const GATHER_MS = 40;
const MAX_BATCH = 500;
const MAX_BATCH_MB = 1;
const KEPT_INPUTS = 100;
const ANSWER_MS = 1000;
/** What is sent this soon after a frame has come may be its answer. */
const REPLY_MS = 250;
const MAX_PROMPT = 2000;
/** What a page says this soon after it has connected, with no input, is how it asks for its content. */
const GREETING_MS = 2000;
/** The person's own input can reach the page this long before the word of it reaches us. */
const TOUCH_MS = 300;
const NO_DEBUGGER = /not attached|Cannot access/;
/** With any other error, the page may have carried the command out first. */
const NEVER_TOLD = /not attached|Cannot access|Cannot find context/;

/**
 * @typedef {object} Activity What has happened in a tab since it was browsed to.
 * @property {number[]} inputs When there was input, the agent's or the person's.
 * @property {boolean} isTouched The last of it was the person's.
 * @property {number} connectedAt When a socket last opened.
 */

/** @type {WeakMap<AttachedTab, Activity>} */
const activities = new WeakMap();
/** @type {WeakMap<Realm, Hook>} */
const hooks = new WeakMap();

/** @param {AttachedTab} tab */
function activityOf(tab) {
  const activity = activities.get(tab) ?? { inputs: [], isTouched: false, connectedAt: 0 };
  activities.set(tab, activity);
  return activity;
}

/** With the answers to the action under way, which carry it on. @param {AttachedTab} tab */
export function inputTimes(tab) {
  const { inputs } = activityOf(tab);
  const { watch } = tab;
  // A navigation is watched too, and has no document to aim at.
  return watch?.document ? [...inputs, Math.min(watch.inputAt, Date.now()), ...watch.answeredAt] : inputs;
}

/** @param {AttachedTab} tab */
const isBlocking = (tab) => interception.block && !interception.exempt.includes(tab.id);

/** @param {AttachedTab} tab */
const mustHold = (tab) => !tab.gone && (isBlocking(tab) || (isHolding(tab.id) && !activityOf(tab).isTouched));

/** @typedef {{messages: Message[], send?: boolean, hadCard?: boolean}} Batch The messages of one card. */

/** One connection's held messages. */
class Line {
  /** Not yet put to the bridge. @type {Message[]} */
  gathered = [];
  size = 0;
  /** Those that wait to show whether they come again. @type {Message[]} */
  doubtful = [];
  /** Put to the bridge, in order. @type {Batch[]} */
  batches = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #gathering;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #doubting;

  /** @param {Hook} hook */
  constructor(hook) {
    this.hook = hook;
  }

  /** @param {Message} message */
  doubt(message) {
    const { hook } = this;
    const inputs = inputTimes(hook.tab);
    const earlier = this.doubtful.filter((other) => hook.heartbeats.recurs(other, message, inputs));
    if (earlier.length) {
      this.doubtful = this.doubtful.filter((other) => !earlier.includes(other));
      return hook.pass([...earlier, message], "routine");
    }
    this.doubtful.push(message);
    if (this.doubtful.length >= MAX_BATCH) return this.add();
    clearTimeout(this.#doubting);
    this.#doubting = setTimeout(() => this.add(), AFTERMATH_MS);
  }

  /** A doubtful message may be the input's own, so nothing overtakes it. @param {Message[]} messages */
  add(...messages) {
    for (const message of [...this.doubtful.splice(0), ...messages]) {
      this.gathered.push(message);
      this.size += message.data.length;
    }
    if (this.gathered.length >= MAX_BATCH || this.size >= MAX_BATCH_MB << 20) this.submit();
    else this.#gather();
  }

  /** The keys of a word, and all that comes while a card waits, share the next card. */
  #gather() {
    if (this.#gathering || this.batches.length || !this.gathered.length) return;
    this.#gathering = setTimeout(() => {
      this.#gathering = undefined;
      if (this.hook.tab.watch?.inputAt === Infinity) this.#gather();
      else if (!this.batches.length) this.submit();
    }, GATHER_MS);
  }

  /** Puts what has gathered to the bridge, as one write. */
  submit() {
    const { tab, realm } = this.hook;
    const messages = this.gathered.splice(0);
    this.size = 0;
    if (!messages.length) return;
    if (!isLinked()) return void this.hook.decide(messages, false);
    /** @type {Batch} */
    const batch = { messages };
    this.batches.push(batch);
    const id = `${tab.id}:${crypto.randomUUID()}`;
    const write = {
      tabId: tab.id,
      sessionId: realm.sessionId,
      heldAt: Date.now(),
      stalled: false,
      realm,
      parked: {
        requestId: "",
        hasEnded: () =>
          callRealm(realm, SCRIPT, "holds", messages[0].id).then(
            (holds) => !holds,
            () => true,
          ),
        send: () => this.#conclude(batch, true, write.stalled),
        abort: () => this.#conclude(batch, false),
      },
    };
    addWrite(id, write);
    const [{ url, resource }] = messages;
    notify("write", { id, tabId: tab.id, method: "SEND", url, resource, ...messagesOf(messages) });
  }

  /** A batch that is approved ahead of an earlier one waits for it. @param {Batch} batch @param {boolean} send */
  async #conclude(batch, send, hadCard = false) {
    Object.assign(batch, { send, hadCard });
    const { watch } = this.hook.tab;
    let own;
    while (this.batches[0]?.send !== undefined) {
      const next = /** @type {Batch} */ (this.batches.shift());
      if (next.send && watch?.document) watch.noteReleasedMessage();
      const how = next.hadCard ? "approved" : "unasked";
      const sending = next.send ? this.hook.pass(next.messages, how) : this.hook.decide(next.messages, false);
      if (next === batch) own = sending;
    }
    this.#gather();
    const sent = await own;
    if (send && sent === null) throw new Error("The debugger or the page left as the message was released.");
    if (send && sent === 0)
      throw new Fault("changed", "Its connection or its hold had ended, so it was not sent.");
  }

  /** @returns {Message[]} */
  get waiting() {
    return [...this.batches.flatMap((batch) => batch.messages), ...this.gathered, ...this.doubtful];
  }
}

/** Our end of the hook in one realm. */
class Hook {
  heartbeats = new Heartbeats();
  /** @type {Map<number, Line>} */
  lines = new Map();
  /** What it has confirmed that it does. @type {boolean | null} */
  holding = null;
  /** @type {boolean | null} */
  #told = null;
  /** @type {Promise<unknown>} */
  #telling = Promise.resolve();
  /** WebSocket frames that it has announced, and the debugger has yet to see. */
  announced = 0;
  /** The last frame from a server, until something has been sent. @type {(Frame & {at: number}) | null} */
  heard = null;

  /** @param {Realm} realm */
  constructor(realm) {
    this.realm = realm;
    this.tab = realm.tab;
  }

  /** @param {Message[]} aside Held messages that the person's own need not wait for. */
  configure(aside = []) {
    const holding = mustHold(this.tab);
    const ids = aside.map(({ id }) => id);
    const state = { holding, habits: this.heartbeats.habits, aside: ids, channel: channelOf(this.tab.id) };
    if (holding !== this.#told) this.holding = null;
    this.#told = holding;
    const confirm = () => {
      if (this.#told === holding) this.holding = holding;
    };
    this.#telling = callRealm(this.realm, SCRIPT, "configure", state).then(confirm, (error) => {
      if (/Cannot find context/.test(messageOf(error))) dropRealms(this.tab, (realm) => realm === this.realm);
      // Chrome does not tell of every way in which the debugger goes.
      if (!holding && NO_DEBUGGER.test(messageOf(error))) giveBack(this.tab, Date.now() - TOUCH_MS);
    });
    return this.#telling;
  }

  /** It costs nothing unless something has changed. */
  update() {
    return this.#told === mustHold(this.tab) ? this.#telling : this.configure();
  }

  /** Resolves to how many were sent, or null if that cannot be known. @param {Message[]} messages @param {boolean} send @returns {Promise<number | null>} */
  decide(messages, send) {
    const deciding = callRealm(this.realm, SCRIPT, "decide", { ids: messages.map(({ id }) => id), send });
    return this.tab.bounded(deciding, ANSWER_MS).catch((error) => {
      // A page that is busy, or shows a dialog, carries it out later.
      if (error instanceof Fault) return messages.length;
      return NEVER_TOLD.test(messageOf(error)) ? 0 : null;
    });
  }

  /** @param {Message[]} messages @param {"routine" | "unasked" | "approved"} how */
  pass(messages, how) {
    const sending = this.decide(messages, true);
    const inputs = inputTimes(this.tab);
    if (messages.filter((message) => this.heartbeats.learn(message, inputs, how)).length) this.configure();
    return sending;
  }

  /** @param {Message} message */
  #addPrompt(message) {
    if (message.trigger === "timer") return;
    if (this.heard && Date.now() < this.heard.at + REPLY_MS) message.prompt = this.heard;
    this.heard = null;
  }

  /** @param {Message} message */
  held(message) {
    const { tab } = this;
    const activity = activityOf(tab);
    this.#addPrompt(message);
    const line = this.lines.get(message.line) ?? new Line(this);
    this.lines.set(message.line, line);
    if (!isBlocking(tab) && activity.isTouched) return this.decide([message], true);
    // It was only kept behind others, or the hook had yet to hear that nothing is held.
    if (!mustHold(tab) && !line.waiting.length) return this.pass([message], "unasked");
    const verdict = this.heartbeats.judge(message, inputTimes(tab));
    if (verdict === "routine") return this.pass([message], "routine");
    if (isBlocking(tab)) {
      if (!activity.inputs.length && message.at < activity.connectedAt + GREETING_MS)
        return this.pass([message], "unasked");
      notify("blocked", { tabId: tab.id, method: "SEND", url: message.url });
      return this.decide([message], false);
    }
    if (verdict === "doubtful") line.doubt(message);
    else line.add(message);
  }

  /** @param {{resource: string, sample?: Message}} sent */
  sent({ resource, sample }) {
    if (resource === "WebSocket") this.announced++;
    if (!sample) return;
    this.#addPrompt(sample);
    const inputs = inputTimes(this.tab);
    const how = this.heartbeats.judge(sample, inputs) === "routine" ? "routine" : "unasked";
    if (this.heartbeats.learn(sample, inputs, how)) this.configure();
  }

  dropGathered() {
    for (const line of this.lines.values()) {
      const messages = [...line.gathered.splice(0), ...line.doubtful.splice(0)];
      if (messages.length) this.decide(messages, false);
    }
  }

  /** With the doubtful ones. */
  submitAll() {
    for (const line of this.lines.values()) {
      line.add();
      line.submit();
    }
  }
}

/** @param {AttachedTab} tab */
export const hooksOf = (tab) => realmsOf(tab).flatMap((realm) => hooks.get(realm) ?? []);

/** Resolves once each of the tab's hooks holds, or does not, as is wanted. @param {AttachedTab} tab */
export async function updateHooks(tab) {
  if (!tab.hasDebugger && !mustHold(tab)) return giveBack(tab);
  const outdated = hooksOf(tab).filter((hook) => hook.holding !== mustHold(tab));
  if (!outdated.length) return;
  await tab.bounded(Promise.all(outdated.map((hook) => hook.update())), ANSWER_MS).catch(ignore);
}

/** Ends the holding in a tab that has lost its debugger. What waited there is dropped. @param {AttachedTab} tab */
export const giveBack = (tab, since = Date.now()) => broadcast(tab.id, since);

/** What has gathered goes to the bridge now, as the action's reply must account for it. @param {AttachedTab} tab */
export function submitMessages(tab) {
  for (const hook of hooksOf(tab)) for (const line of hook.lines.values()) line.submit();
}

/** Nothing that has gathered may pass for lack of a mode or a cause that it had when it was sent. @param {AttachedTab} tab */
export function submitAllMessages(tab) {
  for (const hook of hooksOf(tab)) hook.submitAll();
}

/** @param {AttachedTab} tab @param {boolean} isPersons */
function noteInput(tab, isPersons) {
  const activity = activityOf(tab);
  activity.inputs = [...activity.inputs.slice(-KEPT_INPUTS), Date.now()];
  activity.isTouched = isPersons;
}

/** Resolves once the tab is ready for an agent's input. @param {AttachedTab} tab */
export function noteAgentInput(tab) {
  noteInput(tab, false);
  return tab.hasDebugger ? updateHooks(tab) : undefined;
}

/** Keeps the times of an action whose window closes. @param {AttachedTab} tab */
export function noteInputEnd(tab) {
  activityOf(tab).inputs = inputTimes(tab).slice(-KEPT_INPUTS);
}

/** What the page sends from now on is the person's, and does not wait for an agent's cards. @param {AttachedTab} tab */
export function noteTouch(tab) {
  const wasTouched = activityOf(tab).isTouched;
  const agentsUntil = wasTouched ? 0 : (activityOf(tab).inputs.at(-1) ?? 0);
  const since = Math.max(Date.now() - TOUCH_MS, agentsUntil + TOUCH_MS);
  noteInput(tab, true);
  if (isBlocking(tab) && tab.hasDebugger) return;
  if (!tab.hasDebugger) return void giveBack(tab, Math.max(since, tab.withdrawnAt + 1));
  for (const hook of wasTouched ? [] : hooksOf(tab)) {
    for (const line of hook.lines.values()) {
      const own = line.gathered.filter(({ at, trigger }) => at >= since && trigger === "input");
      line.gathered = line.gathered.filter((message) => !own.includes(message));
      if (own.length) hook.decide(own, true);
    }
    hook.submitAll();
    hook.configure([...hook.lines.values()].flatMap((line) => line.waiting));
  }
}

/** What a page sends as it is browsed to is no input's doing. @param {AttachedTab} tab */
export function forgetInputs(tab) {
  // The page that is left must not get to send what it has gathered.
  for (const hook of hooksOf(tab)) hook.dropGathered();
  activities.delete(tab);
}

/** @param {AttachedTab} tab */
export function noteConnected(tab) {
  activityOf(tab).connectedAt = Date.now();
}

/** @param {AttachedTab} tab @param {any} params Of Network.webSocketFrameReceived. @param {string} [sessionId] */
export function frameReceived(tab, { response: { opcode, payloadData } }, sessionId) {
  const [binary, start] = [opcode !== 1, payloadData.slice(0, MAX_PROMPT)];
  const heard = { data: binary ? atob(start) : start, binary, at: Date.now() };
  for (const hook of hooksOf(tab)) if (hook.realm.sessionId === sessionId) hook.heard = heard;
}

/** Drops all that waits, and lets the page send as it likes. Call it once the tab is `gone`. @param {AttachedTab} tab */
export async function releaseHooks(tab) {
  // A worker that has restarted does not know of every hook.
  giveBack(tab);
  const ending = realmsOf(tab).map((realm) => callRealm(realm, SCRIPT, "end"));
  const late = new Promise((resolve) => setTimeout(resolve, tab.dialog ? 0 : ANSWER_MS));
  await Promise.race([Promise.allSettled(ending), late]);
}

export function followMessages() {
  addRealmScript({
    name: SCRIPT,
    install: hookMessages,
    async onReady(realm) {
      const hook = new Hook(realm);
      hooks.set(realm, hook);
      await interception.ready;
      await hook.update();
    },
    onReport: (realm, { kind, ...message }) =>
      kind === "held" ? hooks.get(realm)?.held(message) : hooks.get(realm)?.sent(message),
    onGone(realm) {
      // So that what the page never got to send is on record.
      for (const line of hooks.get(realm)?.lines.values() ?? []) line.submit();
      return dropWrites((write) => write.realm === realm);
    },
  });
}
