/** A failure that the bridge can explain to an agent. `code` becomes the reply's `reason`. */
class PageFault extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}
