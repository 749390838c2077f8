/** @import { Chunk, Reel } from "../types.js" */
/** @import { Link } from "./links.js" */

const MOST_CHUNKS = 12;
const MOST_ASKED = 3;

/** @typedef {{positions: Float32Array, velocities: Float32Array, sizes: Float32Array | null}} Stored */

/** The frames of a replay that are at hand. It asks for others, and lets go of those that were used longest ago. */
export class Shelf {
  /** @type {Map<number, Chunk>} */
  #chunks = new Map();
  /** @type {Set<number>} */
  #asked = new Set();
  #reel;
  #link;

  /**
   * @param {Reel} reel
   * @param {Link} link
   */
  constructor(reel, link) {
    this.#reel = reel;
    this.#link = link;
  }

  /** @param {Chunk} chunk */
  put(chunk) {
    this.#asked.delete(chunk.index);
    this.#chunks.set(chunk.index, chunk);
    for (const index of [...this.#chunks.keys()].slice(0, -MOST_CHUNKS)) this.#chunks.delete(index);
  }

  /**
   * Get a frame, or else send for it.
   * @param {number} frame
   */
  fetch(frame) {
    const index = Math.floor(Math.min(frame, this.#reel.clocks.length - 1) / this.#reel.framesInChunk);
    const chunk = this.#chunks.get(index);
    if (chunk) {
      this.#chunks.delete(index);
      this.#chunks.set(index, chunk);
    } else if (!this.#asked.has(index) && this.#asked.size < MOST_ASKED) {
      this.#asked.add(index);
      this.#link({ type: "chunk", index });
    }
    return this.peek(frame);
  }

  /**
   * @param {number} frame
   * @returns {Stored | null}
   */
  peek(frame) {
    const { framesInChunk, cast, clocks } = this.#reel;
    const chunk = this.#chunks.get(Math.floor(frame / framesInChunk));
    if (!chunk || frame >= clocks.length) return null;
    const first = (frame % framesInChunk) * cast.ids.length;
    const end = first + cast.ids.length;
    return {
      positions: chunk.positions.subarray(3 * first, 3 * end),
      velocities: chunk.velocities.subarray(3 * first, 3 * end),
      sizes: chunk.sizes?.subarray(2 * first, 2 * end) ?? null,
    };
  }
}
