/** A failure that the bridge can explain to an agent. `code` becomes the reply's `reason`. */
export class Fault extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** For a step whose failure changes nothing, such as tidying a tab that has just closed. */
export const ignore = () => undefined;
