// What is drawn with ribbons: trails, the predicted path, and walls.

/** @import { Crowd } from "../scene/crowd.js" */
/** @import { Trails } from "../scene/trails.js" */
/** @import { Vector } from "../types.js" */
/** @import { Lines } from "./ribbons.js" */

/** @type {WeakMap<Trails, {cast: unknown, slots: unknown, looks: Float32Array}>} */
const knownLooks = new WeakMap();

/**
 * For each column of a crowd's trails. One whose body has gone keeps its last.
 * @param {Crowd} crowd
 */
export function trailLooks(crowd) {
  const { trails, cast } = crowd;
  const known = knownLooks.get(trails);
  if (known?.cast === cast && known.slots === trails.slots && known.looks.length === 4 * trails.slots.size)
    return known.looks;
  const looks = new Float32Array(4 * trails.slots.size).fill(-1);
  if (known?.slots === trails.slots) looks.set(known.looks.subarray(0, looks.length));
  for (const [id, slot] of trails.slots) {
    const row = crowd.rowOf(id);
    for (let k = 0; k < 4 && row >= 0; k++) looks[4 * slot + k] = cast.looks[4 * row + k];
  }
  knownLooks.set(trails, { cast, slots: trails.slots, looks });
  return looks;
}

/**
 * A trail fades with age, and toward the end of its ring if that fills first.
 * @param {Trails} trails
 * @param {number} clock
 */
export function trailFades({ clocks, head, rows, count, span }, clock) {
  /** @type {[number, number][]} */
  const fades = [];
  for (let age = 0; age < count; age++) {
    const left = 1 - Math.max((clock - clocks[(head - age + rows) % rows]) / span, age / (rows - 1));
    fades.push([Math.max(left, 0) ** 1.15, 0]);
    if (left <= 0) break;
  }
  return fades;
}

/**
 * The part of a path that lies ahead.
 * @param {Trails} path
 * @param {number} clock
 */
export function pathFades({ clocks, head, rows, count }, clock) {
  /** @type {[number, number][]} */
  const fades = [];
  const [first, last] = [clocks[(head - count + 1 + rows) % rows], clocks[head]];
  for (let age = 0; age < count; age++) {
    const at = clocks[(head - age + rows) % rows];
    fades.push([at < clock ? 0 : Math.min(1, (2.5 * (last - at)) / (last - first)), at - Math.floor(first)]);
    if (at < clock) break;
  }
  return fades;
}

/**
 * @param {[Vector, Vector]} corners
 * @returns {Lines}
 */
export function boxEdges(corners) {
  const dim = corners[0][2] === corners[1][2] ? 2 : 3;
  /** @param {number} bits */
  const corner = (bits) => [0, 1, 2].map((axis) => corners[(bits >> axis) & 1][axis]).concat(0);
  /** @type {number[][]} */
  const [starts, ends] = [[], []];
  for (let bits = 0; bits < 2 ** dim; bits++) {
    for (let axis = 0; axis < dim; axis++) {
      if (bits & (1 << axis)) continue;
      starts.push(...corner(bits));
      ends.push(...corner(bits | (1 << axis)));
    }
  }
  return {
    rows: 2,
    columns: starts.length / 4,
    head: 1,
    count: 2,
    fresh: 2,
    points: new Float32Array([...starts, ...ends]),
  };
}
