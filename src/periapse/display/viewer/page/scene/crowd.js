/** @import { Cast, Layer, Vector } from "../types.js" */
/** @import { Lens } from "./camera.js" */
import { floorIndex } from "../data/curve.js";
import { project } from "./camera.js";
import { Trails } from "./trails.js";
import { vectorAt } from "./vectors.js";

/** As in `cast.py`. */
export const [SOLID, SUN, STAR, HALO] = [0, 1, 2, 3];
export const FEW = 64;
export const MOST_TRAILED = 4096;

/**
 * @param {Float32Array} values
 * @param {number[]} rows
 * @param {number} width
 */
export function gathered(values, rows, width) {
  const some = new Float32Array(width * rows.length);
  for (let k = 0; k < rows.length; k++) {
    for (let column = 0; column < width; column++) some[width * k + column] = values[width * rows[k] + column];
  }
  return some;
}

/**
 * @param {Float32Array} vectors Of two or three components.
 * @param {number} count
 * @param {Float32Array | null} spare The last result, to use again.
 */
function inThree(vectors, count, spare) {
  if (vectors.length === 3 * count) return vectors;
  const wide = spare?.length === 3 * count ? spare : new Float32Array(3 * count);
  for (let row = 0; row < count; row++) {
    wide[3 * row] = vectors[2 * row];
    wide[3 * row + 1] = vectors[2 * row + 1];
  }
  return wide;
}

/** The bodies of one simulation, as they were in the latest frame. */
export class Crowd {
  /** @type {Cast} */
  cast = { ids: new Uint32Array(0), looks: new Float32Array(0), labels: [], count: 0 };
  /** @type {Float32Array} */
  positions = new Float32Array(0);
  /** @type {Float32Array | null} */
  velocities = null;
  trails = new Trails();
  /** @type {number[] | null} The rows that are not stars, or null if that is all of them. */
  solids = null;
  /** @type {number[]} */
  glowing = [];
  /** The row of the sun, or -1. */
  sun = -1;
  stars = 0;
  halo = 0;
  heaviest = 0;
  /** It changes with each frame. */
  version = 0;
  /** @type {{rows: number[] | null, ids: Uint32Array}} */
  #trailed = { rows: null, ids: this.cast.ids };
  /** @type {number[]} */
  #watched = [];

  /**
   * @param {Layer} layer
   * @param {number} clock
   * @param {boolean} trailing
   */
  update(layer, clock, trailing) {
    const { cast, traces } = layer;
    if (cast && cast !== this.cast) this.#recast(cast);
    const count = this.cast.ids.length;
    const positions = inThree(layer.positions, count, this.positions);
    const velocities = layer.velocities && inThree(layer.velocities, count, this.velocities);
    this.positions = positions;
    this.velocities = velocities;
    this.version++;
    if (!trailing) return this.trails.clear();
    const { rows, ids } = this.#trailed;
    for (const trace of rows ? [] : traces) this.trails.addTrace(trace);
    if (rows) this.trails.add(clock, ids, gathered(positions, rows, 3), velocities && gathered(velocities, rows, 3));
    else this.trails.add(clock, ids, positions, velocities);
  }

  /** @param {number[]} ids They get trails, however many bodies there are. */
  watch(ids) {
    this.#watched = ids;
    this.#chooseTrailed();
  }

  /**
   * -1 if it is gone, or not drawn.
   * @param {number} id
   */
  rowOf(id) {
    const row = floorIndex(this.cast.ids, id);
    return this.cast.ids[row] === id && this.cast.looks[4 * row] >= 0 ? row : -1;
  }

  /** @type {(row: number) => Vector} */
  place = (row) => vectorAt(this.positions, 3 * row);

  /**
   * The id of the body at a pixel, or near it.
   * @param {Lens} lens
   * @param {number} x
   * @param {number} y
   * @param {number} reach
   * @param {boolean} halo Whether that is shown.
   */
  pick(lens, x, y, reach, halo) {
    const { ids, looks } = this.cast;
    let [best, least] = [-1, reach];
    for (let row = 0; row < ids.length; row++) {
      if (looks[4 * row] < 0 || (looks[4 * row + 3] === HALO && !halo)) continue;
      const [left, top, zoom] = project(lens, this.place(row));
      const miss = Math.max(0, Math.hypot(left - x, top - y) - looks[4 * row] * zoom);
      // Of bodies that share a pixel, such as a planet and its moon, the heavier is meant.
      const heavier = best >= 0 && looks[4 * row + 1] > 3 * looks[4 * best + 1];
      const lighter = best >= 0 && 3 * looks[4 * row + 1] < looks[4 * best + 1];
      if (zoom > 0 && miss < least + 3 * (Number(heavier) - Number(lighter && miss > 0))) [best, least] = [row, miss];
    }
    return best < 0 ? null : ids[best];
  }

  /** @param {Cast} cast */
  #recast(cast) {
    const { ids, looks } = cast;
    const sameBodies = ids === this.cast.ids;
    this.cast = cast;
    /** @type {number[]} */
    const solids = [];
    let [sun, stars, halo, heaviest] = [-1, 0, 0, 0];
    for (let row = 0; row < ids.length; row++) {
      const role = looks[4 * row + 3];
      const mass = Math.abs(looks[4 * row + 1]);
      if (role === STAR) stars++;
      else if (role === HALO) halo++;
      else solids.push(row);
      if (role === SUN && sun < 0 && looks[4 * row] >= 0) sun = row;
      if (mass > heaviest) heaviest = mass;
    }
    Object.assign(this, { sun, stars, halo, heaviest, solids: stars + halo ? solids : null });
    this.glowing = solids.filter((row) => looks[4 * row + 3] === SUN || (solids.length <= FEW && looks[4 * row] === 0));
    if (!sameBodies) this.#chooseTrailed();
  }

  #chooseTrailed() {
    const { ids } = this.cast;
    if (!this.solids && ids.length <= MOST_TRAILED) {
      this.#trailed = { rows: null, ids };
      return;
    }
    const some = this.solids && this.solids.length < MOST_TRAILED - 3 ? this.solids : [];
    const watched = this.#watched.map((id) => this.rowOf(id)).filter((row) => row >= 0);
    const rows = [...new Set([...some, ...watched])];
    this.#trailed = { rows, ids: Uint32Array.from(rows, (row) => ids[row]) };
  }
}
