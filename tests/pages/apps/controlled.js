import { createElement as h, useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

const START = { planet: "Mars", name: "Ada", code: "", day: "", agreed: false, locked: false, fixed: "Mars" };
const planets = ["Mars", "Venus", "Saturn"].map((name) => h("option", { key: name }, name));

function Form() {
  const [state, setState] = useState(START);
  window.state = state;
  const bound = (key, read = (field) => field.value) => ({
    [typeof state[key] === "boolean" ? "checked" : "value"]: state[key],
    onChange: ({ target }) => setState({ ...state, [key]: read(target) }),
  });
  const labelled = (text, ...field) => h("p", null, h("label", null, text, h(...field)));
  return h(
    "div",
    null,
    labelled("Planet", "select", bound("planet"), planets),
    labelled(
      "Fixed",
      "select",
      bound("fixed", () => "Mars"),
      planets,
    ),
    labelled("Name", "input", bound("name")),
    labelled(
      "Code",
      "input",
      bound("code", (field) => field.value.toUpperCase()),
    ),
    labelled("Day", "input", { type: "date", ...bound("day") }),
    labelled("Agreed", "input", { type: "checkbox", ...bound("agreed", (field) => field.checked) }),
    labelled("Locked", "input", { type: "checkbox", ...bound("locked", () => false) }),
  );
}

flushSync(() => createRoot(document.getElementById("app")).render(h(Form)));
