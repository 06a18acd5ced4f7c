/** Where a pointer reaches an element, or else what is in the way. */
interface Spot {
  point?: Point;
  cover?: Element;
  scrolled?: boolean;
  untried?: boolean;
  /** What in the element takes a click at the point, if no point is on the element itself. */
  taker?: Element;
  /** A click there would not be one on the element. */
  isTaken?: boolean;
}

interface Edges {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

interface Description {
  role: string;
  name: string;
  flags: number;
  attrs: Record<string, string>;
  value: string | null;
  /** Whether a change below it can change its name. */
  readsContent: boolean;
  /** Whether it can change with no mutation in it. */
  volatile: boolean;
}

/** What the inventory keeps of an element. */
interface Entry {
  id: number;
  element: Element;
  parent: Entry | null;
  children: Entry[];
  shadow: ShadowRoot | null;
  look: number;
  /** Its text is part of a secret field's value. */
  isSecret: boolean;
  /** Only a rule or an animation can hide it while its parent shows. */
  isPlain: boolean;
  tag: string;
  role: string;
  /** Whether it has text of its own. */
  hasText: boolean;
  isControl: boolean;
  /** The record as last reported. */
  json: string;
  readsContent: boolean;
  /** A control, a heading or a frame. */
  notable: boolean;
  /** The last pass that reached it from above. */
  walkedIn: number;
  depth: number;
}

/** The working state of one sync. */
interface Pass {
  id: number;
  /** It starts over, and describes every element. */
  isWalk: boolean;
  changed: Set<Entry>;
  /** Takes those that have changed so far, before the sync answers. */
  handOn?: (part: WalkedPart) => void;
  parts: number;
  orphans: Entry[];
  /** Editors that were recognised only after their outer parts had been described. */
  editors: Element[];
}

/** What to look at again in the next sync. */
interface Pending {
  elements: Set<Element>;
  subtrees: Set<Element>;
  restyled: Set<Element>;
  dirty: boolean;
}

/** An element that may have begun to show a message. */
interface Candidate {
  /** The lasting element on which the change was seen. */
  holder: Element;
  /** What it said until then. */
  before: string;
  at: number;
}

/** A message, from when it appears until it has been reported as gone. */
interface Showing extends Pick<Protocol.PageMessage, "serial" | "role" | "text" | "state"> {
  element: Element;
  holder: Element;
  since: number;
  /** The texts in its place just before and just after it. */
  before: string;
  next?: string;
  isReported: boolean;
}

/** Whether a change is the action's, may be, or is the page's own. */
type Attribution = "caused" | "doubtful" | "ambient";

interface ActionWindow {
  /** 0 where there has been no input. */
  id: number;
  /** On the page's clock. */
  startedAt: number;
  changedAt: number;
  /** When it last scrolled, or changed something after its gesture. */
  driftedAt: number;
  isSettling: boolean;
  /** Whether only the page itself has changed its address. */
  movedItself?: boolean;
  listening: AbortController;
  scrolled: Set<Element>;
}

/** Cells that lie side by side, from the left. */
interface Line {
  /** What gives the line its height. */
  box: Entry;
  cells: Entry[];
}

/** Lines whose cells stand in columns. */
interface Grid {
  owner: Entry;
  lines: Line[];
  /** It is a table by its markup. */
  isMarked: boolean;
  /** Each line is an element of its own, with all of its cells in it. */
  isPlain: boolean;
  /** It is in a table's cell, so nothing outside continues it. */
  isClosed?: boolean;
  /** What this and the grids after it last made together. */
  merged?: { from: Grid[]; grid: Grid };
  json?: string;
}

/** What is in an entry, and how that lies. */
interface Shape {
  size: number;
  hasText: boolean;
  controls: number;
  isExamined?: boolean;
  /** Its parts are not looked at, are a table's, lie side by side, or stand one below the other. */
  kind: "solid" | "table" | "band" | "stack";
  parts: Entry[];
  grids: Grid[];
  /** The grid that is all there is in it. */
  whole: Grid | null;
  lines?: Line[];
  /** For a band of many parts: how each lay in it, and what it gave to its grid. */
  spots?: Map<Entry, { box: number[]; shape: Shape; cells: Entry[] }>;
}

/** How an element lies in its parent. */
interface Standing {
  part: Element;
  parent: Element;
  before: Element | null;
  after: Element | null;
  /** The attributes by which a script may place it. */
  placing: string;
  offset: Point;
}

/** The thing that is dragged, as it was before the press, and what has been seen since. */
interface Drag {
  source: Element;
  destination: Element | null;
  words: string;
  place: Point;
  /** Its own, then its ancestors'. */
  standings: Standing[];
  listening: AbortController;
  /** The events of the press during which the page set a timer. */
  timedPresses: Set<string>;
  seenAt: Point;
  pressedAt: number;
  /** When the markup of the thing or of an ancestor last changed. */
  touchedAt: number;
  /** When it last moved, or was let go. */
  stirredAt: number;
  /** How many new elements have been compared with it. */
  added: number;
  droppedAt?: Point;
  hasScrolled?: boolean;
  leftItsPlace?: boolean;
  wasCarried?: boolean;
}
