"""Pages that offer tools, and the shorthand for calling them."""

HELPERS = """<output id=out></output><script>
window.runs = []; window.offered = {};
function offer(name, execute, more = {}) {
  offered[name] = new AbortController();
  const counted = (input, options) => { runs.push([name, input]); return execute(input, options); };
  const context = window.polyfill ?? document.modelContext;
  const tool = { name, description: `Does ${name}`, execute: counted, ...more };
  return context.registerTool(tool, { signal: offered[name].signal });
}
const withdraw = (name) => offered[name].abort();
const takes = (properties, more) => ({ inputSchema: { type: "object", properties, ...more } });
</script>"""


def polyfill(holder="document", parse="JSON.parse"):
    """No EventTarget, no cancellation, schemas as text, and an error if a tool is gone when it returns."""
    return f"""<script>{{
    const tools = new Map();
    window.polyfill = {{
      registerTool(tool, {{ signal }}) {{
        tools.set(tool.name, tool);
        signal.onabort = () => tools.delete(tool.name);
      }},
      getTools: async () => [...tools.values()].map(({{ execute, inputSchema, ...tool }}) => (
        {{ ...tool, inputSchema: JSON.stringify(inputSchema) }})),
      async executeTool({{ name }}, input) {{
        const result = await tools.get(name).execute({parse}(input));
        if (!tools.has(name)) throw new Error("Tool not found");
        return JSON.stringify(result);
      }},
    }};
    Object.defineProperty({holder}, "modelContext", {{ value: polyfill }});
    }}</script>"""


def with_tools(script, html=""):
    return f"{html}{HELPERS}<script>{script}</script>"


def call(agent, name, given=None, **arguments):
    return agent.call("page_tools", {"action": "call", "name": name, "input": given, **arguments})


def names(agent, **arguments):
    reply = agent.call("page_tools", action="list", **arguments)
    assert reply.status == "done", reply.text
    return sorted(tool.name for tool in reply.tools)
