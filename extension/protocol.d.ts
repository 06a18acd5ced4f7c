// Generated. Change bridge/tabwarden/protocol/, then run `make generate`.
declare namespace Protocol {
  interface Commands {
    ping: { args: Ping; result: boolean };
    reloadExtension: { args: ReloadExtension; result: unknown };
    isHeadless: { args: IsHeadless; result: boolean };
    showCards: { args: ShowCards; result: unknown };
    openTab: { args: OpenTab; result: number };
    closeTab: { args: CloseTab; result: boolean };
    activateTab: { args: ActivateTab; result: unknown };
    releaseTab: { args: ReleaseTab; result: unknown };
    moveTab: { args: MoveTab; result: unknown };
    reattach: { args: Reattach; result: string };
    holdProblem: { args: HoldProblem; result: string };
    debuggerProblem: { args: DebuggerProblem; result: string };
    listWindows: { args: ListWindows; result: Array<BrowserWindow> };
    focusWindow: { args: FocusWindow; result: boolean };
    emulate: { args: Emulate; result: unknown };
    navigate: { args: Navigate; result: Settled };
    loadedBy: { args: LoadedBy; result: PageLoad | null };
    fetchedData: { args: FetchedData; result: Array<FetchedResponse> };
    historyAddress: { args: HistoryAddress; result: string | null };
    listClickHandlers: { args: ListClickHandlers; result: ClickHandlers };
    sync: { args: Sync; result: Array<FrameDelta> };
    boxOf: { args: BoxOf; result: Array<number> };
    highlight: { args: Highlight; result: unknown };
    takePicture: { args: TakePicture; result: Picture };
    accessibilityTree: { args: AccessibilityTree; result: Array<AccessibilityNode> };
    readEditors: { args: ReadEditors; result: Array<EditorText> };
    flushLog: { args: FlushLog; result: unknown };
    runScript: { args: RunScript; result: ScriptSettled };
    aimPointer: { args: AimPointer; result: PointerSpot };
    perform: { args: Perform; result: GestureSettled };
    settle: { args: Settle; result: Settled };
    endWatch: { args: EndWatch; result: unknown };
    handleDialog: { args: HandleDialog; result: DialogSettled };
    answerInterruption: { args: AnswerInterruption; result: unknown };
    revealAutofill: { args: RevealAutofill; result: boolean };
    findDownload: { args: FindDownload; result: Download | null };
    osPrepare: { args: OsPrepare; result: ScreenPlacement };
    osPointer: { args: OsPointer; result: Point };
    osBegin: { args: OsBegin; result: unknown };
    osCheck: { args: OsCheck; result: unknown };
    osAwait: { args: OsAwait; result: unknown };
    osSettle: { args: OsSettle; result: GestureSettled };
    osEnd: { args: OsEnd; result: unknown };
    setInterception: { args: SetInterception; result: unknown };
    holdGets: { args: HoldGets; result: unknown };
    releaseWrite: { args: ReleaseWrite; result: unknown };
    stallWrite: { args: StallWrite; result: unknown };
    probeTools: { args: ProbeTools; result: unknown };
    callTool: { args: CallTool; result: ToolSettled };
    readToolAnswer: { args: ReadToolAnswer; result: ToolAnswer };
    expectSecret: { args: ExpectSecret; result: string };
    redact: { args: Redact; result: Array<string> };
    listCookies: { args: ListCookies; result: Array<Cookie> };
    useClipboard: { args: UseClipboard; result: string };
    ask: { args: Ask; result: unknown };
  }
  interface PageOperations {
    matching: { args: Matching; result: Array<number> };
    inView: { args: InView; result: Array<number> };
    ticking: { args: Ticking; result: Array<number> };
    focused: { args: Focused; result: number };
    elementAt: { args: ElementAt; result: NodeAtPoint | null };
    getViewport: { args: GetViewport; result: ViewportInfo };
    boxInFrame: { args: BoxInFrame; result: Array<number> };
    scrollPosition: { args: ScrollPosition; result: ScrollOffsets };
    scrollableParts: { args: ScrollableParts; result: Array<number> };
    scrollToY: { args: ScrollToY; result: ScrollMove };
    scrollExactly: { args: ScrollExactly; result: unknown };
    centre: { args: Centre; result: unknown };
    revealPoint: { args: RevealPoint; result: unknown };
    nextFrame: { args: NextFrame; result: unknown };
    dropSpot: { args: DropSpot; result: DropPlace };
    endDrag: { args: EndDrag; result: DragEnd | null };
    inspectTarget: { args: InspectTarget; result: Inspection };
    blur: { args: Blur; result: unknown };
    tryValue: { args: TryValue; result: TriedValue };
    readField: { args: ReadField; result: FieldReading | null };
    properties: { args: Properties; result: PropertyValues };
    toolForm: { args: ToolForm; result: ToolFormDetails };
    fetchPdf: { args: FetchPdf; result: PdfBytes };
    teach: { args: Teach; result: unknown };
  }
  interface Events {
    tabs: TabsUpdated;
    popup: PopupOpened;
    popupRecalled: PopupRecalled;
    dirty: PageDirty;
    walked: PartWalked;
    touched: PageTouched;
    acted: PersonActed;
    log: EntriesLogged;
    tools: ToolsReported;
    dialog: DialogOpened;
    dialogClosed: DialogClosed;
    interrupted: Interrupted;
    interruptionEnded: InterruptionEnded;
    write: WriteHeld;
    pageLeft: PageLeft;
    writeEnded: WriteEnded;
    blocked: WriteBlocked;
    unheld: WriteUnheld;
    passed: WritePassed;
    ping: KeepAlive;
  }
  type Ask = {
    [Op in keyof PageOperations]:
      { tabId: number; document: string; op: Op; args: PageOperations[Op]["args"] };
  }[keyof PageOperations];
  interface AccessibilityNode { depth: number; role: string; name: string; value: string; states: Array<string> }
  interface AccessibilityTree { tabId: number; document: string }
  interface ActivateTab { tabId: number; window: boolean }
  interface AimPointer { tabId: number; target: ElementAddress; hover: boolean }
  interface AnswerInterruption { tabId: number; id: string; allow: boolean }
  interface Blur { node: number }
  interface BoxInFrame { node: number }
  interface BoxOf { tabId: number; target: ElementAddress }
  interface BrowserWindow { windowId: number; type?: string | null; state?: string | null; focused: boolean }
  interface CallTool { tabId: number; document: string; timeout: number; start: ToolStart | null; secrets: Array<string> }
  interface Centre { node: number }
  interface Challenge { nonce: string; session: string; proof: string }
  interface ChooseGesture { point: Point | null; kind: "choose"; options: Array<number> }
  interface ClickGesture { point: Point | null; kind: "click"; button: string; count: number; modifiers: number }
  interface ClickHandlers { own?: Array<string>; inherited?: Array<string> }
  interface CloseTab { tabId: number }
  interface ContextPart { node: number; words: Array<string>; lies: "beside" | "above" | "before" }
  interface Cookie { name: string; domain: string; path: string; expires: number; httpOnly: boolean; secure: boolean; sameSite?: string | null }
  interface DebuggerProblem { tabId: number }
  interface DeviceMetrics { width: number; height: number; deviceScaleFactor: number; mobile: boolean; screenOrientation: ScreenAngle }
  interface DialogClosed { tabId: number; accepted?: boolean; text?: string | null }
  interface DialogInfo { type: "alert" | "confirm" | "prompt" | "beforeunload" | "login"; message: string; url?: string; default?: string }
  interface DialogOpened { tabId: number; dialog: DialogInfo; destination?: string; closes?: boolean }
  interface DialogSettled { loading?: "requested" | "committed" | "parsed" | null; committed?: boolean; loadError?: string; requests?: Array<PageRequest>; popups?: Array<number>; downloads?: Array<Download>; fileChooser?: boolean; delivery?: "unseen" | "delivered" | "missed" | "changed" | "altered" | "astray"; actionId?: number; setTimer?: boolean; sentMessage?: boolean; unaskedNavigation?: boolean; unaskedDialog?: boolean; unshownQuestion?: string | null; wasHidden?: boolean; wasInterrupted?: boolean; eventful?: boolean; unresponsive?: boolean; gone?: string; debuggerProblem?: string; wasCutOff?: boolean; result?: number | null }
  interface DocumentAddress { tabId: number; document: string }
  interface Download { url: string; name: string; bytes: number; state: string; path?: string | null; id?: string | null; number?: number | null; source?: string; endedAt?: number | null }
  interface DragEnd { fate: "moved" | "astray" | "shifted" | "stayed" | "gone"; leftItsPlace?: boolean; wasCarried?: boolean; under?: number | null }
  interface DragGesture { point: Point | null; kind: "drag"; to: ElementAddress; modifiers: number }
  interface DropPlace { point?: Point | null; cover?: number | null; untried?: boolean }
  interface DropSpot { node: number; dragged: number | null }
  interface EditorText { text: string; kind: "rich" | "code" | "terminal"; isWhole: boolean }
  interface ElementAddress { document: string; node: number; point: Point | null }
  interface ElementAt { point: Point }
  interface Emulate { tabId: number; screen: DeviceMetrics | null; touch: boolean; network: NetworkConditions | null }
  interface EndDrag { quiet: number }
  interface EndWatch { tabId: number }
  interface EntriesLogged { tabId: number; entries: Array<LogEntry> }
  interface ExpectSecret { tabId: number; target: ElementAddress; typed: string | null; stored: Array<string> }
  interface FetchPdf { mayAskServer: boolean; limit: number }
  interface FetchedData { tabId: number; after: number }
  interface FetchedResponse { number: number; at: number; method: string; url: string; body: string }
  interface FieldReading { value: string | null; matches: boolean; unchanged: boolean }
  interface FilePayload { name: string; type: string; data: string }
  interface FindDownload { number: number }
  interface FlushLog { tabId: number }
  interface FocusWindow { windowId: number }
  interface Focused {}
  interface FormFault { kind: "noName" | "badName" | "noDescription" | "sharedName" | "noButton" | "namelessField" | "requiredField" | "blockingField"; field?: string }
  interface FrameDelta { frameId: number; document: string; parent?: string | null; host?: number | null; url: string; origin: string; version: number; full: boolean; walked: boolean; root: number; lastId: number; sync?: number; parts?: number; elements: string; removed: Array<number>; causes?: Record<number, string> | null; scrolled?: Array<ScrolledBox> | null; messages?: Array<PageMessage> | null; movedItself?: boolean | null; invalid?: Array<InvalidField> | null; late?: Array<LateChange> | null; isPdf?: boolean; matched?: Array<number> | null }
  interface FrameTools { frameId: number; document: string; url: string; origin: string; mechanism: Mechanism; tools: Array<ToolDeclaration> }
  interface GestureSettled { loading?: "requested" | "committed" | "parsed" | null; committed?: boolean; loadError?: string; requests?: Array<PageRequest>; popups?: Array<number>; downloads?: Array<Download>; fileChooser?: boolean; delivery?: "unseen" | "delivered" | "missed" | "changed" | "altered" | "astray"; actionId?: number; setTimer?: boolean; sentMessage?: boolean; unaskedNavigation?: boolean; unaskedDialog?: boolean; unshownQuestion?: string | null; wasHidden?: boolean; wasInterrupted?: boolean; eventful?: boolean; unresponsive?: boolean; gone?: string; debuggerProblem?: string; wasCutOff?: boolean; result?: ScrolledBox | null }
  interface GetViewport {}
  interface Greeting { browser: string; platform: string; run: string; profile?: string; isNamed?: boolean; tabs: Array<TabInfo>; dialogs: Array<DialogOpened> }
  interface GuardTerms { row: number | null; context: Array<ContextPart>; details: boolean; ignored: string; fields: Array<number> }
  interface HandleDialog { tabId: number; accept: boolean; text: string; rest: boolean }
  interface Hello { nonce: string; version: string; build?: string | null }
  interface Highlight { tabId: number; target: ElementAddress }
  interface HistoryAddress { tabId: number; direction: "back" | "forward" }
  interface HoldGets { tabId: number; scope: "none" | "pages" | "all"; but: string | null }
  interface HoldProblem { tabId: number }
  interface HoverGesture { point: Point | null; kind: "hover" }
  interface InView { controlsOnly: boolean }
  interface InspectTarget { node: number; use: "press" | "enter" | "other"; pointer: boolean; point: Point | null; guard: GuardTerms | null; nearby: Array<number> | null }
  interface Inspection { href?: string | null; form?: Submission | null; point?: Point | null; cover?: number | null; untried?: boolean; disabled?: boolean; inert?: boolean; activated?: number | null; takenBy?: number | null; masked?: Array<MaskedValue>; withholds?: boolean; ticking?: Array<number> | null }
  interface Interrupted { tabId: number; id: string; kind: "print" | "protocol" | "permission"; detail: string; origin: string }
  interface InterruptionEnded { tabId: number; id: string }
  interface InvalidField { node: number; message: string }
  interface IsHeadless {}
  interface KeepAlive {}
  interface KeyGesture { point: Point | null; kind: "key"; strokes: Array<Stroke> }
  interface LateChange { node: number; action: number }
  interface ListClickHandlers { tabId: number; target: ElementAddress; inherited: boolean }
  interface ListCookies { url: string; name: string | null; clear: boolean }
  interface ListWindows {}
  interface LoadedBy { tabId: number }
  interface LogEntry { kind: "network" | "console"; at: number; text: string; level?: string | null; method?: string | null; status?: number | null; error?: string | null; resource?: string | null; durationMs?: number | null; source?: string | null; chain?: string | null }
  interface MaskedValue { name: string; serial: number; inAddress?: boolean; isLegible?: boolean }
  interface Matching { search: Search }
  interface Mechanism { kind?: "native" | "polyfill" | "none"; location?: "document" | "navigator" | null; lists?: boolean; calls?: boolean; events?: boolean; input?: "object" | "string" | null; cancellation?: boolean | null; secure?: boolean; problem?: string | null }
  interface MoveTab { tabId: number; windowId: number }
  interface Navigate { tabId: number; url: string | null; shownIn: DocumentAddress | null; history: "back" | "forward" | "reload" | null; commits: boolean }
  interface NetworkConditions { offline: boolean; latency: number; downloadThroughput: number; uploadThroughput: number }
  interface NextFrame {}
  interface NodeAtPoint { node: number; point: Point }
  interface OpenTab { group: string }
  interface OsAwait { tabId: number; releases: number }
  interface OsBegin { tabId: number; target: ElementAddress; kind: string }
  interface OsCheck { tabId: number; target: ElementAddress; keys: boolean }
  interface OsEnd { tabId: number }
  interface OsPointer { tabId: number; screen: Point }
  interface OsPrepare { tabId: number; target: ElementAddress }
  interface OsSettle { tabId: number; verify: boolean }
  interface PageDirty { tabId: number }
  interface PageLeft { tabId: number; newDocument: boolean }
  interface PageLoad { method: string; url: string; contentType?: string; body?: string; complete?: boolean }
  interface PageMessage { serial: number; node: number; holder: number; role: "alert" | "status" | "spoken" | "toast" | "text"; text: string; state: "showing" | "over" | "routine"; isNew: boolean }
  interface PageRequest { method: string; url: string; resource: string; status?: number | null; error?: string | null; done?: boolean }
  interface PageToolResult { fate: "returned" | "threw" | "filled" | "changed" | "cancelled" | "timeout" | "interrupted" | "held" | "lost"; text?: string; length?: number; thrown?: string }
  interface PageTouched { tabId: number }
  interface PairingProof { proof: string }
  interface PartWalked { tabId: number; document: string; sync: number; lastId: number; elements: string }
  interface PdfBytes { fate: "read" | "gone" | "oversized"; data?: string }
  interface Perform { tabId: number; target: ElementAddress; gesture: ClickGesture | HoverGesture | KeyGesture | TypeGesture | ScrollGesture | DragGesture | UploadGesture | ChooseGesture | SetValueGesture; first: boolean; verify: boolean }
  interface PersonActed { tabId: number; document: string; node: number; action: "click" | "doubleclick" | "rightclick" | "edit" | "type" | "form" | "upload" | "key" | "go" | "done"; value: string | boolean | Array<string> }
  interface Picture { data: string; width: number; height: number; scale: number; left: number; top: number; blanked: number; box: Array<number> | null }
  interface Ping {}
  interface Point { x: number; y: number }
  interface PointerSpot { point?: Point | null; cover?: number | null; document?: string | null; movedOn?: boolean }
  interface PopupOpened { tabId: number; openerId: number }
  interface PopupRecalled { tabId: number; openerId: number }
  interface ProbeTools { tabId: number }
  interface Properties { node: number; wanted: Record<string, unknown> }
  interface PropertyValues { value: Record<string, unknown> }
  interface ReadEditors { tabId: number; document: string; nodes: Array<number> }
  interface ReadField { expected: string; editor: number | null }
  interface ReadToolAnswer { tabId: number; document: string }
  interface Reattach { tabId: number }
  interface Redact { tabId: number; texts: Array<string> }
  interface ReleaseTab { tabId: number }
  interface ReleaseWrite { tabId: number; id: string; send: boolean }
  interface ReloadExtension {}
  interface RevealAutofill { tabId: number; document: string }
  interface RevealPoint { node: number; x: number; y: number }
  interface RunScript { tabId: number; document: string; source: string; args: Array<unknown>; seconds: number }
  interface ScreenAngle { type: "portraitPrimary" | "landscapePrimary"; angle: number }
  interface ScreenPlacement { point: Point; middle: Point; zoom: number; density: number }
  interface ScriptResult { value?: unknown; error?: string | null; unfinished?: boolean | null }
  interface ScriptSettled { loading?: "requested" | "committed" | "parsed" | null; committed?: boolean; loadError?: string; requests?: Array<PageRequest>; popups?: Array<number>; downloads?: Array<Download>; fileChooser?: boolean; delivery?: "unseen" | "delivered" | "missed" | "changed" | "altered" | "astray"; actionId?: number; setTimer?: boolean; sentMessage?: boolean; unaskedNavigation?: boolean; unaskedDialog?: boolean; unshownQuestion?: string | null; wasHidden?: boolean; wasInterrupted?: boolean; eventful?: boolean; unresponsive?: boolean; gone?: string; debuggerProblem?: string; wasCutOff?: boolean; result: ScriptResult }
  interface ScrollExactly { node: number; left: number; top: number }
  interface ScrollGesture { point: Point | null; kind: "scroll"; deltaX: number; deltaY: number }
  interface ScrollMove { before: ScrollOffsets; after: ScrollOffsets }
  interface ScrollOffsets { x: number; y: number; maxX: number; maxY: number }
  interface ScrollPosition { node: number }
  interface ScrollToY { node: number; y: number | null }
  interface ScrollableParts { node: number; sideways: boolean }
  interface ScrolledBox { x: number; y: number; maxX: number; maxY: number; node: number }
  interface Search { kind: "css" | "pierce" | "xpath"; selector: string; within: Array<number> | null }
  interface SentMessage { data: string; binary?: boolean; count?: number }
  interface SetInterception { hold: boolean; block: boolean; exempt: Array<number>; alsoHold: Array<number>; inJobs: Array<number>; excused: Array<number>; waived: Array<number> }
  interface SetValueGesture { point: Point | null; kind: "setValue"; value: string }
  interface Settle { tabId: number; grace: boolean }
  interface Settled { loading?: "requested" | "committed" | "parsed" | null; committed?: boolean; loadError?: string; requests?: Array<PageRequest>; popups?: Array<number>; downloads?: Array<Download>; fileChooser?: boolean; delivery?: "unseen" | "delivered" | "missed" | "changed" | "altered" | "astray"; actionId?: number; setTimer?: boolean; sentMessage?: boolean; unaskedNavigation?: boolean; unaskedDialog?: boolean; unshownQuestion?: string | null; wasHidden?: boolean; wasInterrupted?: boolean; eventful?: boolean; unresponsive?: boolean; gone?: string; debuggerProblem?: string; wasCutOff?: boolean }
  interface ShowCards { total: number; headings: Array<string> }
  interface StallWrite { tabId: number; id: string }
  interface Stroke { key: string; code: string; keyCode: number; modifiers: number; text: string; commands: Array<string>; only: "down" | "up" | null }
  interface Submission { method: string; action: string; hasAction?: boolean; submits: boolean; searches?: boolean; submitter?: number | null; encoding?: string; fields: Array<SubmittedField> }
  interface SubmittedField { node: number; name: string; value: string; hidden?: boolean; shown?: string | null; revision?: number; isFile?: boolean; isSecret?: boolean; isSubmitter?: boolean; isPosition?: boolean; unset?: boolean; isAutofilled?: boolean }
  interface Sync { tabId: number; known: Record<string, number>; sweep: boolean; fresh: boolean; trace: boolean; searches: Record<string, Search> }
  interface TabInfo { id: number; windowId: number; index?: number; openerId?: number | null; title?: string; url?: string; active?: boolean; loading?: boolean; discarded?: boolean }
  interface TabsUpdated { changed?: Array<TabInfo>; removed?: Array<number> }
  interface TakePicture { tabId: number; open: Array<string>; target: ElementAddress | null; longestEdge: number; mimeType: string; quality: number }
  interface Teach { name: string }
  interface Ticking { nodes: Array<number> }
  interface ToolAnswer { result?: PageToolResult | null }
  interface ToolDeclaration { name: string; title?: string; description?: string; schema?: string | null; oversized?: boolean; hints?: Array<string>; autosubmit?: boolean | null; formFaults?: Array<FormFault>; stamp: number }
  interface ToolForm { name: string }
  interface ToolFormDetails { form?: Submission | null; node?: number | null; secrets?: Array<string> | null; masked?: Array<MaskedValue> }
  interface ToolSettled { loading?: "requested" | "committed" | "parsed" | null; committed?: boolean; loadError?: string; requests?: Array<PageRequest>; popups?: Array<number>; downloads?: Array<Download>; fileChooser?: boolean; delivery?: "unseen" | "delivered" | "missed" | "changed" | "altered" | "astray"; actionId?: number; setTimer?: boolean; sentMessage?: boolean; unaskedNavigation?: boolean; unaskedDialog?: boolean; unshownQuestion?: string | null; wasHidden?: boolean; wasInterrupted?: boolean; eventful?: boolean; unresponsive?: boolean; gone?: string; debuggerProblem?: string; wasCutOff?: boolean; result: PageToolResult }
  interface ToolStart { name: string; stamp: number; input: Record<string, unknown>; waitsForSubmit: boolean }
  interface ToolsReported { tabId: number; acting: boolean; origin: string; mechanism: Mechanism; frames: Array<FrameTools> }
  interface TriedValue { value: string; problem: string }
  interface TryValue { node: number; value: string }
  interface TypeGesture { point: Point | null; kind: "type"; text: string; keys: Record<string, Stroke>; atOnce: boolean; append: boolean; isEditor: boolean; commits: boolean; selectAll: Stroke; toEnd: Stroke; backspace: Stroke }
  interface UploadGesture { point: Point | null; kind: "upload"; files: Array<FilePayload> }
  interface UseClipboard { text: string | null; limit: number }
  interface ViewportInfo { x: number; y: number; maxX: number; maxY: number; width: number; height: number; status: number }
  interface WriteBlocked { tabId: number; method: string; url: string }
  interface WriteEnded { id: string; tabId: number; lostDebugger?: boolean }
  interface WriteHeld { tabId: number; method: string; url: string; resource: string; contentType?: string; override?: string; authorized?: boolean; body?: string; messages?: Array<SentMessage>; complete?: boolean; startedAt?: number; fromPostedPage?: boolean; chain?: string; id: string; followsRedirect?: boolean; suspect?: boolean; masked?: Array<MaskedValue>; escaped?: boolean; parting?: boolean; outlivedPage?: boolean; stranded?: boolean; habitual?: boolean; redirected?: boolean }
  interface WritePassed { tabId: number; method: string; url: string; resource: string; contentType?: string; override?: string; authorized?: boolean; body?: string; messages?: Array<SentMessage>; complete?: boolean; startedAt?: number; fromPostedPage?: boolean; chain?: string; suspect?: boolean }
  interface WriteUnheld { tabId: number; method: string; url: string; resource: string; contentType?: string; override?: string; authorized?: boolean; body?: string; messages?: Array<SentMessage>; complete?: boolean; startedAt?: number; fromPostedPage?: boolean; chain?: string; gap: "debugger" | "worker" | "popup" | "closing"; sent: boolean }
}
