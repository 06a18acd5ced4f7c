import { EditorState } from "@codemirror/state";
import { basicSetup, EditorView } from "codemirror";

let limit = Number.POSITIVE_INFINITY;
const view = new EditorView({
  parent: document.getElementById("app"),
  extensions: [
    basicSetup,
    EditorView.theme({ "&": { height: "150px" } }),
    EditorState.changeFilter.of((change) => change.newDoc.length <= limit),
  ],
});
window.editor = {
  text: () => view.state.doc.toString(),
  fill: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
  limitTo(length) {
    limit = length;
  },
};
