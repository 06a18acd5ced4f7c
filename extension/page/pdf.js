/** The PDF that this document shows. Chrome's viewer gives a script neither its text nor its bytes. */
const Pdf = (() => {
  /** @param {Protocol.FetchPdf} request @returns {Promise<Protocol.PdfBytes>} */
  async function bytes({ mayAskServer, limit }) {
    const cache = mayAskServer || location.protocol === "blob:" ? "force-cache" : "only-if-cached";
    const response = await fetch(location.href, { cache, mode: "same-origin" }).catch(() => null);
    if (!response?.ok || !response.body) return { fate: "gone" };
    const [reader, parts] = [response.body.getReader(), /** @type {BlobPart[]} */ ([])];
    let size = 0;
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      size += part.value.length;
      if (size > limit) return reader.cancel().then(() => ({ fate: "oversized" }));
      parts.push(part.value);
    }
    const file = new FileReader();
    file.readAsDataURL(new Blob(parts));
    await new Promise((resolve) => file.addEventListener("loadend", resolve));
    return { fate: "read", data: String(file.result).replace(/^[^,]*,?/, "") };
  }

  return { bytes, isShown: () => document.contentType === "application/pdf" };
})();
