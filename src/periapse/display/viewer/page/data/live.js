/** @import { Message, Source } from "../types.js" */
/** @import { Link } from "./links.js" */

const ONLY_THE_LATEST = ["seek", "aim"];

/**
 * The engine. It sends a frame only when asked, so a slow page drops frames and builds no queue.
 * @implements {Source}
 */
export class Live {
  /** @type {Map<string, Message>} */
  #held = new Map();
  #owesNext = false;
  #aimed = false;
  #link;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  gotFrame() {
    this.#owesNext = true;
    this.#aimed = false;
  }

  /** @param {Message} message */
  send(message) {
    if (ONLY_THE_LATEST.includes(message.type)) {
      this.#held.set(message.type, message);
    } else {
      this.#flush();
      this.#link(message);
    }
  }

  tick() {
    // Each aim is answered by a frame, so none is sent to an engine that has yet to answer.
    if (!this.#aimed || this.#held.has("seek")) this.#flush();
    if (this.#owesNext) this.#link({ type: "next" });
    this.#owesNext = false;
  }

  #flush() {
    this.#aimed ||= this.#held.has("aim");
    for (const message of this.#held.values()) this.#link(message);
    this.#held.clear();
  }
}
