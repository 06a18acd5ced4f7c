/** What the worker and the page's scripts share, and the types that hold both to the protocol. */

type AttachedTab = import("./worker/tabs/attached.js").AttachedTab;
type Frame = chrome.webNavigation.GetAllFrameResultDetails;
/** x, y, width and height. */
type Box = number[];
type Point = Protocol.Point;
type Delivery = "unseen" | "delivered" | "missed" | "changed" | "altered";

interface OnNode {
  node: number;
}

/** Where an inner space lies in an outer one. */
interface Placement extends Point {
  scale: number;
}

/** When the page was running some code. */
interface Span {
  from: number;
  to: number;
}

/** Why a piece of the page's code is running. */
interface Cause {
  /** The id of the action that set it off, or 0. */
  action: number;
  /** One link in its chain is inferred. */
  isGuess?: boolean;
  /** It is the page's own, and keeps a time that no input would wait for. */
  isAloof?: boolean;
  /** Of the last timer in its chain. */
  delay?: number;
  /** When the first timer in its chain was set, if it is the page's own. */
  since?: number;
}

/** What an action last sent on a socket or to a worker. */
interface Talk {
  at: number;
  /** When the action's last reply came there, or 0. */
  repliedAt: number;
  /** How long the first took, or 0. */
  latency: number;
  isSocket: boolean;
  /** The action before it had no reply. */
  isMute: boolean;
}

/** What an action has set going in one frame. */
interface Work {
  /** When its code ran. */
  spans: Span[];
  /** When the page sent requests by itself. */
  ownRequests: Span[];
  /** Whether the page has a listener for its input. */
  heard: boolean;
  /** When its next timer or animation frame is due. */
  dueAt?: number;
  /** When each timer that is not its own has had a turn to show what it left. */
  pollsAt: number[];
  talks: Talk[];
}

/** What a content script can ask of the tracer in its page. */
interface TracerOperations {
  /** `isScript`: it runs a script or a page tool, and has no input event. */
  begin(request: { id: number; isScript: boolean }): void;
  /** Who has just changed the page, or is changing its address. */
  change(request: { isIdle: boolean }): Cause;
  /** `isLeaving`: for another document. `isRefresh`: to where its markup says that it will go by itself. */
  address(request: { isTraversal: boolean; isLeaving: boolean; isRefresh: boolean }): Cause;
  work(request?: undefined): Work | null;
  end(request?: undefined): void;
}

/** Each part differs from the last once Chrome has restyled, or moved, anything in the page. */
interface Stamp {
  style: string;
  layout: string;
}

/** What a secret field holds. */
interface FieldSecret {
  slot?: number;
  /** The field's, if the value is too short to be masked without it. */
  name?: string;
  value: string;
  /** The name under which a request would carry it, if any. */
  sentAs?: string;
  /** It is also the user's name, or a part of the page's address. */
  isPublic?: boolean;
}

/** Where a pointer reaches an element, or else the node that is in the way. */
interface NodeSpot {
  point?: Point;
  cover?: number;
  scrolled?: boolean;
  untried?: boolean;
  /** The point is on what must be hovered for the element to show. */
  revealing?: boolean;
}

/** One document's tools. The page can forge this. */
type ToolReport = Pick<Protocol.FrameTools, "mechanism" | "tools">;

interface SyncRequest {
  document: string;
  since?: number;
  /** These nodes are reported even if they have not changed. */
  again: number[];
  fresh: boolean;
  sweep: boolean;
  /** Asks for the changes' causes. */
  trace: boolean;
  /** The type of the event at which the page's tracer answers. */
  signal: string;
  /** The tab's navigations that began before this time are over. */
  settledAt: number;
  /** A long walk may hand on its records as it goes. */
  inParts: boolean;
  search?: SafeSearch;
  stamp?: Stamp;
}

type WalkedPart = Omit<Protocol.PartWalked, "tabId" | "document">;

interface SafeSearch extends Protocol.Search {
  /** The selector before the worker put secrets in it. */
  given: string;
}

interface Exchange {
  args: unknown;
  result: unknown;
}

/** The bridge's operations that the worker does not take apart. */
type PassedOn = Omit<Protocol.PageOperations, "matching">;

/** All that a content script answers. The bridge's operations are declared, and the worker's are as written. */
type ContentOperations = PassedOn & {
  [Op in keyof typeof WorkerOperations]: {
    args: Parameters<(typeof WorkerOperations)[Op]>[0];
    result: Awaited<ReturnType<(typeof WorkerOperations)[Op]>>;
  };
};

type Operation = keyof ContentOperations;
type ArgsOf<Op extends Operation> = ContentOperations[Op]["args"];
type ResultOf<Op extends Operation> = ContentOperations[Op]["result"];

type Notice = {
  [Name in keyof Protocol.Events]: { event: Name; details: Protocol.Events[Name] };
}[keyof Protocol.Events];
type Served = {
  [Op in keyof Protocol.Commands]: { op: Op } & Protocol.Commands[Op];
}[keyof Protocol.Commands];
type SendEvent = (details: Notice["details"]) => void;

/** The names of the fields in `Message`, at any depth. Keys that a page chooses are none. */
type FieldsIn<Message> = Message extends readonly (infer Item)[]
  ? FieldsIn<Item>
  : Message extends object
    ? string extends keyof Message
      ? never
      : { [Key in keyof Message]-?: Key | FieldsIn<Message[Key]> }[keyof Message]
    : never;
type Requests = Protocol.Commands & Protocol.PageOperations;
type ResultFields = { [Op in keyof Requests]: FieldsIn<Requests[Op]["result"]> }[keyof Requests];
/** Masking goes by these names, so a renamed one must not compile. `code` is a fault's, and "" the message's own. */
type SentField = ResultFields | FieldsIn<Notice["details"]> | "code" | "";

/** All that leaves over the link passes through one of these. */
interface SecretScreen {
  event(notice: Notice, send: SendEvent): void;
  answer(served: Served, answer: { result?: unknown; fault?: object }): Promise<object>;
  greeting(greeting: Protocol.Greeting): Promise<Protocol.Greeting>;
}

/** A function for each request of a table, and no other. */
type Answerers<Table extends Record<keyof Table, Exchange>> = {
  [Op in keyof Table]: (args: Table[Op]["args"]) => Table[Op]["result"] | Promise<Table[Op]["result"]>;
};

/**
 * The path to each field of `Given` that `Declared` lacks, and to each `any`. TypeScript lets both
 * pass, so an optional field could be renamed on one side unnoticed.
 */
type Undeclared<Given, Declared, Path extends string> = unknown extends Declared
  ? never
  : 0 extends 1 & Given
    ? Path
    : Given extends readonly (infer Item)[]
      ? Undeclared<Item, Extract<Declared, readonly unknown[]>[number], Path>
      : Given extends object
        ? {
            [Key in keyof Given & string]: Key extends keyof NonNullable<Declared>
              ? Undeclared<Given[Key], NonNullable<Declared>[Key], `${Path}.${Key}`>
              : `${Path}.${Key}`;
          }[keyof Given & string]
        : never;

/** What the functions of `Given` answer beyond what `Table` declares. */
type UndeclaredAnswers<Given, Table extends Record<keyof Table, Exchange>> = {
  [Op in keyof Table & keyof Given & string]: Given[Op] extends (args: never) => infer Answer
    ? Undeclared<Awaited<Answer>, Table[Op]["result"], Op>
    : Op;
}[keyof Table & keyof Given & string];

/** Compiles only if there is nothing in `Found`. */
type AssertNone<Found extends never> = Found;
