import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";

const root = document.getElementById("app");
root.contentEditable = "true";
const lexical = createEditor({ onError: reportError });
lexical.setRootElement(root);
registerRichText(lexical);

const paragraph = (line) => $createParagraphNode().append(...(line ? [$createTextNode(line)] : []));
const blocks = () => $getRoot().getChildren();
window.editor = {
  text: () => lexical.read(() => blocks().map((block) => block.getTextContent())).join("\n"),
  fill(text) {
    lexical.update(
      () =>
        $getRoot()
          .clear()
          .append(...text.split("\n").map(paragraph)),
      { discrete: true },
    );
  },
};
window.editor.fill("");
