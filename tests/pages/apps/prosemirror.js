import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const view = new EditorView(document.getElementById("app"), {
  state: EditorState.create({ schema, plugins: [keymap(baseKeymap)] }),
});
const paragraph = (line) => schema.node("paragraph", null, line ? [schema.text(line)] : []);
window.editor = {
  text: () => view.state.doc.children.map((block) => block.textContent).join("\n"),
  fill: (text) =>
    view.dispatch(view.state.tr.replaceWith(0, view.state.doc.content.size, text.split("\n").map(paragraph))),
};
