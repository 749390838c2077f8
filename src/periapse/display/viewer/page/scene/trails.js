/** @import { Trace, Vector } from "../types.js" */
import { between } from "../data/curve.js";
import { Reference } from "./reference.js";
import { clamp, dot, minus, norm, vectorAt, ZERO } from "./vectors.js";

const ROOM = 2 ** 17;
const MOST_COLUMNS = 4096;
/** Radians between the pieces of a line. */
const BEND = 0.06;
/** Seconds between rows, where a line hardly bends. */
const CLOSEST = 1 / 80;

/** @param {number} columns */
function emptyMoment(columns) {
  return { positions: new Float32Array(3 * columns).fill(Number.NaN), velocities: new Float32Array(3 * columns) };
}

/**
 * Where some bodies have been, in a ring of fixed size: a row for each moment and a column for each body. A point is
 * x, y, z and the speed, which is negative where there is no point.
 */
export class Trails {
  rows = 0;
  columns = 0;
  /** The newest row. */
  head = 0;
  count = 0;
  clocks = new Float64Array(0);
  /** As seen from the reference, each at its own moment. */
  points = new Float32Array(0);
  /** How many of the newest rows the GPU lacks. */
  fresh = 0;
  /** @type {Map<number, number>} */
  slots = new Map();
  /** The seconds that it should be able to hold. */
  span = 1;
  #inSpace = new Float32Array(0);
  #reference = new Reference();
  #last = emptyMoment(0);
  #next = emptyMoment(0);
  #piece = emptyMoment(0);
  #clock = Number.NaN;
  /** The newest row is there only to reach the bodies, and the next replaces it. */
  #provisional = false;
  #turned = 0;
  /** @type {{ids: Uint32Array | null, slots: Int32Array}} */
  #known = { ids: null, slots: new Int32Array(0) };

  clear() {
    this.count = 0;
    this.#clock = Number.NaN;
    this.#provisional = false;
    this.slots = new Map();
    this.#known.ids = null;
  }

  /** @param {Reference} reference */
  set reference(reference) {
    this.#reference = reference;
    this.#showAll();
  }

  /** @param {Trace} trace */
  addTrace({ ids, clocks, positions, velocities }) {
    const size = 3 * ids.length;
    clocks.forEach((clock, k) => {
      this.add(clock, ids, positions.subarray(k * size, (k + 1) * size), velocities.subarray(k * size, (k + 1) * size));
    });
  }

  /**
   * @param {number} clock
   * @param {Uint32Array} ids
   * @param {Float32Array} positions
   * @param {Float32Array | null} velocities
   */
  add(clock, ids, positions, velocities) {
    if (clock < this.#clock || clock > this.#clock + 2 * this.span) this.clear();
    const slots = this.#slotsOf(ids);
    const [last, next, gap] = [this.#last, this.#next, clock - this.#clock];
    next.positions.fill(Number.NaN);
    for (let row = 0; row < slots.length; row++) {
      for (let axis = 0; axis < 3; axis++) {
        next.positions[3 * slots[row] + axis] = positions[3 * row + axis];
        next.velocities[3 * slots[row] + axis] = velocities ? velocities[3 * row + axis] : 0;
      }
    }
    if (gap === 0) this.#forgetThoseMoved();
    const spacing = Math.max(this.span / Math.min(this.rows - 4, 600), CLOSEST);
    const few = this.rows >= 1024;
    const turn = few && gap > 0 ? this.#widestTurn() : 0;
    const pieces =
      gap > 0 && velocities ? clamp(Math.ceil(Math.max(turn / BEND, gap / spacing - 1)), 1, few ? 48 : 12) : 1;
    for (let k = 1; k < pieces; k++) {
      between(last, next, gap, k / pieces, this.#piece);
      this.#write(this.#clock + (gap * k) / pieces, this.#piece, turn / pieces, spacing);
    }
    if (gap !== 0) this.#write(clock, next, turn / pieces, spacing);
    [this.#last, this.#next, this.#clock] = [next, last, clock];
  }

  /** As it is seen from a body that is followed. */
  #widestTurn() {
    const anchor = this.slots.get(this.#reference.ids[0]);
    /** @type {(velocities: Float32Array, slot: number) => Vector} */
    const seen = (velocities, slot) =>
      minus(vectorAt(velocities, 3 * slot), anchor === undefined ? ZERO : vectorAt(velocities, 3 * anchor));
    let least = 1;
    for (let slot = 0; slot < this.slots.size; slot++) {
      const [u, v] = [seen(this.#last.velocities, slot), seen(this.#next.velocities, slot)];
      const cosine = dot(u, v) / (norm(u) * norm(v));
      if (cosine < least && !Number.isNaN(this.#next.positions[3 * slot])) least = cosine;
    }
    return Math.acos(Math.max(least, -1));
  }

  /** A body that an edit has moved did not travel there. */
  #forgetThoseMoved() {
    for (let slot = 0; slot < this.slots.size; slot++) {
      if (
        ![0, 1, 2].some(
          (axis) => Math.abs(this.#last.positions[3 * slot + axis] - this.#next.positions[3 * slot + axis]) > 1e-5,
        )
      )
        continue;
      for (let row = 0; row < this.rows; row++) this.#inSpace[4 * (row * this.columns + slot) + 3] = -1;
      this.#showAll();
    }
  }

  /**
   * @param {number} clock
   * @param {{positions: Float32Array, velocities: Float32Array}} moment
   * @param {number} turn
   * @param {number} spacing
   */
  #write(clock, { positions: x, velocities: v }, turn, spacing) {
    if (!this.#provisional) {
      this.head = (this.head + 1) % this.rows;
      this.count = Math.min(this.count + 1, this.rows);
      this.fresh++;
      this.#turned = 0;
    }
    this.#turned += turn;
    const before = this.clocks[(this.head + this.rows - 1) % this.rows];
    this.#provisional = this.count > 1 && clock - before < spacing && this.#turned < 0.6 * BEND;
    this.clocks[this.head] = clock;
    this.fresh = Math.max(this.fresh, 1);
    const out = this.#inSpace;
    for (let slot = 0, k = 0, at = 4 * this.head * this.columns; slot < this.columns; slot++, k += 3, at += 4) {
      out[at] = x[k];
      out[at + 1] = x[k + 1];
      out[at + 2] = x[k + 2];
      out[at + 3] = Number.isFinite(x[k]) ? Math.sqrt(v[k] ** 2 + v[k + 1] ** 2 + v[k + 2] ** 2) : -1;
    }
    this.#show(this.head);
  }

  #showAll() {
    for (let age = 0; age < this.count; age++) this.#show((this.head - age + this.rows) % this.rows);
    this.fresh = this.rows;
  }

  /** @param {number} row */
  #show(row) {
    const [from, to, first] = [this.#inSpace, this.points, 4 * row * this.columns];
    const anchors = this.#reference.ids.map((id) => first + 4 * (this.slots.get(id) ?? Number.NaN));
    const sound = anchors.every((at) => from[at + 3] >= 0);
    const { origin, axes } = this.#reference.basis(sound ? anchors.map((at) => vectorAt(from, at)) : []);
    const [a, b, c] = axes;
    for (let at = first; at < first + 4 * this.columns; at += 4) {
      const x = from[at] - origin[0];
      const y = from[at + 1] - origin[1];
      const z = from[at + 2] - origin[2];
      to[at] = a[0] * x + a[1] * y + a[2] * z;
      to[at + 1] = b[0] * x + b[1] * y + b[2] * z;
      to[at + 2] = c[0] * x + c[1] * y + c[2] * z;
      to[at + 3] = sound ? from[at + 3] : -1;
    }
  }

  /**
   * A body that has gone keeps its column, so that its trail can fade, until the room is needed.
   * @param {Uint32Array} ids
   */
  #slotsOf(ids) {
    if (ids === this.#known.ids) return this.#known.slots;
    const wanted = Math.min(MOST_COLUMNS, Math.ceil(1.2 * ids.length) + 8);
    const strangers = ids.reduce((count, id) => count + Number(!this.slots.has(id)), 0);
    if (this.slots.size + strangers > this.columns || this.columns > 3 * wanted) this.#resize(ids, wanted);
    const slots = Int32Array.from(ids, (id) => {
      if (!this.slots.has(id)) {
        this.#last.positions.fill(Number.NaN, 3 * this.slots.size, 3 * this.slots.size + 3);
        this.slots.set(id, this.slots.size);
      }
      return this.slots.get(id) ?? 0;
    });
    this.#known = { ids, slots };
    return slots;
  }

  /**
   * @param {Uint32Array} ids Those whose points to keep.
   * @param {number} columns
   */
  #resize(ids, columns) {
    const rows = clamp(Math.floor(ROOM / columns), 32, 2048);
    const count = Math.min(this.count, rows);
    const [inSpace, clocks, last] = [
      new Float32Array(4 * rows * columns).fill(-1),
      new Float64Array(rows),
      emptyMoment(columns),
    ];
    const kept = [...ids].filter((id) => this.slots.has(id));
    const old = kept.map((id) => this.slots.get(id) ?? 0);
    for (let row = 0; row < count; row++) {
      const from = (this.head - (count - 1 - row) + this.rows) % this.rows;
      clocks[row] = this.clocks[from];
      old.forEach((was, slot) => {
        for (let k = 0; k < 4; k++)
          inSpace[4 * (row * columns + slot) + k] = this.#inSpace[4 * (from * this.columns + was) + k];
      });
    }
    old.forEach((was, slot) => {
      last.positions.set(vectorAt(this.#last.positions, 3 * was), 3 * slot);
      last.velocities.set(vectorAt(this.#last.velocities, 3 * was), 3 * slot);
    });
    Object.assign(this, {
      rows,
      columns,
      count,
      clocks,
      head: (count + rows - 1) % rows,
      points: new Float32Array(inSpace.length),
    });
    this.slots = new Map(kept.map((id, slot) => [id, slot]));
    [this.#inSpace, this.#last, this.#next, this.#piece] = [inSpace, last, emptyMoment(columns), emptyMoment(columns)];
    this.#showAll();
  }
}
