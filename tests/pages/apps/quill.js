import Quill from "quill";
import "quill/dist/quill.core.css";

const quill = new Quill(document.getElementById("app"));
window.editor = {
  text: () => quill.getText().slice(0, -1),
  fill: (text) => quill.setText(text),
};
