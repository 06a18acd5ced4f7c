/** What the bridge is shown of a request's body, or of a connection's messages. */

const MAX_BODY = 8 << 20;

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

/** @typedef {{data: string, binary: boolean, complete: boolean}} Sent */

const MAX_KEYED = 500;
const STRING = /("(?:[^"\\]|\\.)*")/;
const ONE_KEY = /^"(?:[^"\\]|\\u....|\\.)"$/su;

/** @param {string} text */
const utf8 = (text) =>
  Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

/**
 * Where `next` is `parts` with another key in one of its strings, or -1.
 * @param {string[]} parts @param {string[]} next @param {number} place Where the run's keys have been, or -1.
 */
function keyPlace(parts, next, place) {
  const changed = next.flatMap((part, at) => (part === parts[at] || at === place ? [] : at));
  const at = place >= 0 ? place : (changed[0] ?? next.findIndex((part) => ONE_KEY.test(part)));
  const isAlike = parts.length === next.length && changed.every((other) => other === at);
  return isAlike && at % 2 === 1 && ONE_KEY.test(next[at]) ? at : -1;
}

/**
 * A terminal sends each key in a message of its own. Such a run is shown as one message with all its keys,
 * which can be read, and in which a typed secret can be found.
 * @param {Sent[]} messages @returns {Pick<Protocol.WriteHeld, "messages" | "complete">}
 */
export function messagesOf(messages) {
  /** @type {{parts: string[], place: number, count: number, binary: boolean, isOpen: boolean}[]} */
  const runs = [];
  for (const { data, binary } of messages) {
    const isOpen = data.length <= MAX_KEYED;
    const parts = isOpen && !binary ? data.split(STRING) : [data];
    const run = runs.at(-1);
    const mayJoin = run?.isOpen && isOpen && run.binary === binary;
    const place = mayJoin ? keyPlace(run.parts, parts, run.place) : -1;
    if (mayJoin && data.length === 1 && run.parts.length === 1) run.parts[0] += data;
    else if (run && place >= 0) {
      run.parts[place] = run.parts[place].slice(0, -1) + parts[place].slice(1);
      run.place = place;
    } else {
      runs.push({ parts, place: -1, count: 1, binary, isOpen });
      continue;
    }
    run.count++;
  }
  return {
    messages: runs.map(({ parts, binary, count }) => ({
      data: btoa(binary ? parts.join("") : utf8(parts.join(""))),
      binary,
      count,
    })),
    complete: messages.every(({ complete }) => complete),
  };
}
