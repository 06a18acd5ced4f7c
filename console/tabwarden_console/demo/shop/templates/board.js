// Offers a WebMCP tool for each action that is in order. The server says which those are.
const context = document.modelContext ?? navigator.modelContext;
/** Aborting one unregisters its tool. */
const offered = new Map();
/** Each live part as the server last drew it. */
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));

/** Resolves to the meeting's state, or rejects with the chair's objection. */
async function act(path, fields) {
  const response = await fetch(path, { method: "POST", body: new URLSearchParams(fields) });
  const { html, objection, state } = await response.json();
  // Not at once: a form that leaves the page before it has answered fails its call.
  setTimeout(redraw, 0, html);
  if (objection) throw new Error(objection);
  return state;
}

function redraw(html) {
  for (const part of new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-live]")) {
    if (drawn.get(part.id) === part.outerHTML) continue;
    drawn.set(part.id, part.outerHTML);
    const shown = document.getElementById(part.id);
    shown.className = part.className;
    shown.replaceChildren(...part.childNodes);
  }
  offerTools();
}

function offerTools() {
  const tools = context ? JSON.parse(document.getElementById("tools").textContent) : [];
  for (const [name, registration] of offered) {
    if (tools.some((tool) => tool.name === name)) continue;
    registration.abort();
    offered.delete(name);
  }
  for (const tool of tools.filter(({ name }) => !offered.has(name))) {
    const registration = new AbortController();
    const execute =
      tool.name === "get_meeting"
        ? async () => (await fetch("/board/state")).json()
        : (input) => act(`/board/${tool.name}`, input);
    offered.set(tool.name, registration);
    context.registerTool({ ...tool, execute }, { signal: registration.signal });
  }
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const acting = act(event.target.action, new FormData(event.target, event.submitter));
  // The browser would not pass a rejection's reason on.
  const answer = acting.catch(({ message }) => ({ isError: true, objection: message }));
  if (event.agentInvoked) event.respondWith(answer);
});
offerTools();
