/** What the worker asks of a page on its own account, and the types that hold both to the protocol. */

type Empty = Record<string, never>;
/** x, y, width and height. */
type Box = number[];
type Point = Protocol.Point;
type Delivery = "unseen" | "delivered" | "missed" | "changed";

interface OnNode {
  node: number;
}

/** Where an inner space lies in an outer one. */
interface Placement extends Point {
  scale: number;
}

/** When an input event was in flight. */
interface Span {
  from: number;
  to: number;
}

/** Each part differs from the last once Chrome has restyled, or moved, anything in the page. */
interface Stamp {
  style: string;
  layout: string;
}

/** What a secret field holds. */
interface FieldSecret {
  slot?: number;
  value: string;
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
  /** With these, the changes' causes are traced. */
  answeredAt: number[] | null;
  stamp?: Stamp;
}

interface SyncAnswer {
  delta: Omit<Protocol.FrameDelta, "frameId" | "document" | "parent" | "host">;
  size: number;
  secrets: FieldSecret[];
  tools: ToolReport | null;
}

interface Scene {
  width: number;
  pinch: Placement;
  concealed: Box[];
  frames: (Placement & OnNode & { box: Box })[];
}

interface Exchange<Args = Empty, Result = unknown> {
  args: Args;
  result: Result;
}

/** All that a content script answers: the bridge's operations, and the worker's own. */
interface ContentOperations extends Protocol.PageOperations {
  sync: Exchange<SyncRequest, SyncAnswer>;
  rest: Exchange;
  heedListeners: Exchange<{ signal: string }>;
  markWorld: Exchange<{ mark: string }>;

  introduce: Exchange<Empty, Record<string, number>>;
  expectToken: Exchange;
  token: Exchange<Empty, string | number | null>;
  frameGeometry: Exchange<OnNode, Placement>;

  aim: Exchange<OnNode & { scroll: boolean }, NodeSpot>;
  throughFrame: Exchange<OnNode & { point: Point }, NodeSpot>;
  isHovered: Exchange<OnNode, boolean>;
  wheelSpot: Exchange<OnNode & { sideways: boolean }, { point?: Point; box: Protocol.ScrolledBox }>;

  begin: Exchange<{ startedAt: number | null; guarded: boolean; isTarget: boolean }>;
  clear: Exchange;
  poll: Exchange<
    { answeredAt: number[]; requested: boolean; paint: boolean },
    {
      delivery: Delivery;
      changedAt: number;
      busy: boolean;
      unsure: boolean;
      setTimer: boolean;
      spans: Span[];
    }
  >;
  end: Exchange;

  focus: Exchange<OnNode>;
  prepareField: Exchange<OnNode, { rich: boolean; empty: boolean }>;
  paste: Exchange<{ text: string }, boolean>;
  choose: Exchange<OnNode & { options: number[] }>;
  setValue: Exchange<OnNode & { value: string }>;
  giveFiles: Exchange<OnNode & { files: Protocol.FilePayload[] }>;

  syntheticClick: Exchange<OnNode & { button: string; count: number; modifiers: number }>;
  syntheticHover: Exchange<OnNode>;
  syntheticPress: Exchange<OnNode & { stroke: Protocol.Stroke }>;
  syntheticInsert: Exchange<{ text: string }>;
  syntheticScroll: Exchange<OnNode & { deltaX: number; deltaY: number }>;

  startWitness: Exchange;
  stopWitness: Exchange;
  witnessed: Exchange<
    Empty,
    { releases: number; move: (Point & { screenX: number; screenY: number }) | null }
  >;
  hasPointer: Exchange<OnNode, boolean>;
  hasKeyboard: Exchange<OnNode, boolean>;
  pixelRatio: Exchange<Empty, number>;

  lookAtTools: Exchange<{ document: string }, ToolReport | null>;
  probeTools: Exchange;
  startTool: Exchange<Protocol.ToolStart>;
  toolOutcome: Exchange<Empty, Protocol.PageToolResult>;
  cancelTool: Exchange;

  secrets: Exchange<Empty, FieldSecret[]>;
  secretValues: Exchange<Empty, string[]>;
  markSecret: Exchange<OnNode, { slot?: number; origin: string }>;
  drawnText: Exchange<Empty, string>;
  attributeValues: Exchange<{ names: string[] | null }, [name: string, value: string][]>;
  scene: Exchange<{ repeated: string[] }, Scene>;
  copyForXPath: Exchange<{ within: number[] | null }, { copy: number; texts: [string, string][] }>;
  runXPath: Exchange<{ copy: number; masked: [number, string][]; path: string }, number[]>;
}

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

/** All that leaves over the link passes through one of these. */
interface SecretScreen {
  event(notice: Notice, send: SendEvent): void;
  answer(served: Served, answer: { result?: unknown; fault?: object }): Promise<object>;
  greeting(greeting: Protocol.Greeting): Promise<Protocol.Greeting>;
}

/** A function for each request of a table, and no other. */
type Answerers<Table extends Record<keyof Table, Exchange<unknown>>> = {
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
type UndeclaredAnswers<Given, Table extends Record<keyof Table, Exchange<unknown>>> = {
  [Op in keyof Table & keyof Given & string]: Given[Op] extends (args: never) => infer Answer
    ? Undeclared<Awaited<Answer>, Table[Op]["result"], Op>
    : Op;
}[keyof Table & keyof Given & string];

/** Compiles only if there is nothing in `Found`. */
type AssertNone<Found extends never> = Found;
