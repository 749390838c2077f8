/** @import { Crowd } from "../scene/crowd.js" */
/** @import { Program } from "./program.js" */
import { gathered } from "../scene/crowd.js";
import { Stream } from "./program.js";

/** Some of a crowd's bodies on the GPU. It uploads only what has changed. */
export class Batch {
  count = 0;
  /** @type {unknown[]} */
  #holds = [];
  #moving = false;
  #streams;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#streams = [new Stream(gl), new Stream(gl), new Stream(gl)];
  }

  /**
   * @param {Crowd} crowd
   * @param {number[] | null} rows Null for all.
   * @param {boolean} speeds Whether the colours need them.
   */
  load(crowd, rows, speeds) {
    const [cast, version, had] = this.#holds;
    const [positions, velocities, looks] = this.#streams;
    /** @type {(values: Float32Array, width: number) => Float32Array} */
    const some = (values, width) => (rows ? gathered(values, rows, width) : values);
    if (cast !== crowd.cast) looks.fill(some(crowd.cast.looks, 4));
    if (cast !== crowd.cast || version !== crowd.version || had !== speeds) {
      positions.fill(some(crowd.positions, 3));
      this.#moving = speeds && crowd.velocities !== null;
      if (speeds && crowd.velocities) velocities.fill(some(crowd.velocities, 3));
    }
    this.#holds = [crowd.cast, crowd.version, speeds];
    this.count = rows?.length ?? crowd.cast.ids.length;
    return this;
  }

  /**
   * @param {Program} program
   * @param {boolean} instanced
   */
  feed(program, instanced) {
    const [positions, velocities, looks] = this.#streams;
    program
      .feed(0, positions, 3, instanced)
      .feed(1, this.#moving ? velocities : null, 3, instanced)
      .feed(2, looks, 4, instanced);
  }
}
