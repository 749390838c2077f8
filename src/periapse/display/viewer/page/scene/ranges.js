/** @import { Crowd } from "./crowd.js" */
import { HALO, SUN } from "./crowd.js";
import { norm, vectorAt } from "./vectors.js";

const SAMPLE = 300;

/** The speeds or masses at the two ends of the colour scale. They move slowly, so that a colour keeps its meaning. */
export class Range {
  /** @type {[number, number]} */
  ends = [1, 2];
  /** @type {{crowd?: Crowd, colour?: string, version?: number}} */
  #of = {};

  /**
   * @param {Crowd} crowd
   * @param {string} colour
   */
  update(crowd, colour) {
    const same = this.#of.crowd === crowd && this.#of.colour === colour;
    const { cast, velocities, version } = crowd;
    if (colour === "body" || (same && this.#of.version === version) || (colour === "speed" && !velocities)) return;
    /** @type {number[]} */
    const values = [];
    for (let row = 0; row < cast.ids.length; row += Math.ceil((cast.ids.length - crowd.halo) / SAMPLE) || 1) {
      const value =
        colour === "speed" && velocities ? norm(vectorAt(velocities, 3 * row)) : Math.abs(cast.looks[4 * row + 1]);
      if (value > 0 && ![SUN, HALO].includes(cast.looks[4 * row + 3])) values.push(value);
    }
    if (!values.length) return;
    values.sort((a, b) => a - b);
    const cut = colour === "speed" ? Math.floor(0.03 * values.length) : 0;
    const high = values[values.length - 1 - cut];
    const low = Math.max(values[cut], high / (colour === "speed" ? 30 : 1e6));
    const room = Math.max(1, Math.sqrt((2 * low) / high));
    this.ends = /** @type {[number, number]} */ (
      [low / room, high * room].map((end, k) => {
        const widens = k ? end > this.ends[k] : end < this.ends[k];
        return same && colour === "speed" ? this.ends[k] * (end / this.ends[k]) ** (widens ? 0.05 : 0.002) : end;
      })
    );
    this.#of = { crowd, colour, version };
  }
}
