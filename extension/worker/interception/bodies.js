/** What the bridge is shown of a request's body. */

const MAX_BODY = 1 << 20;

/** A big file must not crowd out the fields that follow it. @param {string} bytes @param {string} contentType */
function withoutFiles(bytes, contentType) {
  const [, quoted, bare] = /^multipart\/.*?;\s*boundary=(?:"([^"]+)"|([^\s;]+))/i.exec(contentType) ?? [];
  if (!(quoted ?? bare)) return bytes;
  const delimiter = `\r\n--${quoted ?? bare}`;
  const parts = bytes.split(delimiter).map((part) => {
    const head = part.slice(0, part.indexOf("\r\n\r\n") + 4);
    const unquoted = head.replace(/"[^"\r\n]*"/g, "");
    return /;\s?filename\*?=/i.test(unquoted) ? head : part;
  });
  return parts.join(delimiter);
}

/**
 * Chrome gives no bytes for a file from disk, or for a stream.
 * @param {{hasPostData?: boolean, postDataEntries?: {bytes?: string}[]}} request @param {string} contentType
 * @returns {Pick<Protocol.WriteHeld, "body" | "complete">}
 */
export function bodyOf({ hasPostData, postDataEntries }, contentType) {
  const entries = postDataEntries ?? (hasPostData ? [{}] : []);
  const bytes = entries.map((entry) => atob(entry.bytes ?? "")).join("");
  const fits = bytes.length <= MAX_BODY;
  return {
    body: btoa(fits ? bytes : withoutFiles(bytes, contentType).slice(0, MAX_BODY)),
    complete: fits && entries.every((entry) => entry.bytes !== undefined),
  };
}
