/** @import { Body, Cast, Message, Packet, Reel, Source, Stage, Trace } from "../types.js" */
/** @import { Link } from "./links.js" */
/** @import { Stored } from "./shelf.js" */
import { FEW, MOST_TRAILED } from "../scene/crowd.js";
import { between, floorIndex } from "./curve.js";
import { Shelf } from "./shelf.js";

const SECONDS_AHEAD = 6;
const FASTEST = 64;

/**
 * A finished run. It takes the engine's messages and gives the engine's packets, so the rest of the page is the same.
 * @implements {Source}
 */
export class Replay {
  #clock = 0;
  /** @type {number | null} */
  #shown = null;
  #playing = true;
  /** @type {number | null} */
  #factor = 1;
  #jumps = 0;
  #stale = true;
  #pathAt = Number.NaN;
  /** @type {Message} */
  #watch = { type: "watch", selected: null, reference: [], trail: 0 };
  #stage;
  #reel;
  #emit;
  #names;
  #now;

  /**
   * @param {Stage} stage
   * @param {Reel} reel
   * @param {Link} link
   * @param {(packet: Packet) => void} emit
   */
  constructor(stage, reel, link, emit) {
    this.#stage = stage;
    this.#reel = reel;
    this.#emit = emit;
    this.#names = new Map(reel.names);
    const size = 3 * reel.cast.ids.length;
    this.#now = { positions: new Float32Array(size), velocities: new Float32Array(size) };
    this.shelf = new Shelf(reel, link);
  }

  get #last() {
    return this.#reel.clocks[this.#reel.clocks.length - 1];
  }

  /** @param {Message} message */
  send(message) {
    const { clocks } = this.#reel;
    this.#stale = true;
    if (message.type === "watch") [this.#watch, this.#pathAt] = [message, Number.NaN];
    if (message.type === "speed") this.#factor = message.factor;
    if (message.type === "play") this.#playing = message.on;
    if (message.type === "restart") this.#playing ||= this.#clock >= this.#last;
    if (message.type === "seek") this.#leap(message.clock);
    if (message.type === "restart" || (message.type === "play" && message.on && this.#clock >= this.#last))
      this.#leap(0);
    if (message.type === "step") {
      this.#playing = false;
      this.#clock = clocks[Math.min(floorIndex(clocks, this.#clock) + 1, clocks.length - 1)];
    }
  }

  /** @param {number} clock */
  #leap(clock) {
    this.#clock = Math.min(Math.max(clock, 0), this.#last);
    this.#shown = null;
    this.#jumps++;
  }

  /** @param {number} seconds */
  tick(seconds) {
    // The clock waits for a frame that has yet to come.
    if (this.#playing && !this.#stale) {
      this.#clock = Math.min(this.#clock + seconds * (this.#factor ?? FASTEST), this.#last);
      this.#playing = this.#clock < this.#last;
      this.#stale = true;
    }
    if (!this.#stale) return;
    const { clocks, framesInChunk, series, focus } = this.#reel;
    const index = floorIndex(clocks, this.#clock);
    const from = this.shelf.fetch(index);
    const to = this.#clock > clocks[index] ? this.shelf.fetch(index + 1) : from;
    if (!(from && to)) return;
    if (this.#shown === null && index > 0 && !this.shelf.fetch(Math.max(0, index - framesInChunk))) return;
    const gap = clocks[index + 1] - clocks[index];
    const now = this.#now;
    between(from, to, gap || 0, to === from ? 0 : (this.#clock - clocks[index]) / gap, now);
    const cast = this.#cast(from);
    const measured = floorIndex(series.clocks, this.#clock);
    this.#emit({
      type: "frame",
      clock: this.#clock,
      first: 0,
      last: this.#last,
      jumps: this.#jumps,
      focus: blend(focus, series.clocks, measured, this.#clock),
      bodies: { cast, ...now, traces: this.#wayHere(index) },
      twin: null,
      watched: this.#watchedRows().flatMap((row) => (cast.looks[4 * row] < 0 ? [] : [this.#body(row, cast)])),
      playing: this.#playing,
      seeking: false,
      factor: this.#factor,
      reached: null,
    });
    [this.#shown, this.#stale] = [this.#clock, false];
    this.shelf.fetch(index + 1 + framesInChunk);
    if (this.#watch.selected !== null && !(Math.abs(this.#clock - this.#pathAt) < 0.25)) this.#showPath(index);
  }

  /**
   * A body that will be gone by the next frame stays where it was last seen.
   * @param {Stored} from
   * @returns {Cast}
   */
  #cast({ sizes, positions, velocities }) {
    const { cast } = this.#reel;
    if (!sizes) return cast;
    let count = cast.count;
    for (let row = 0; row < cast.ids.length; row++) {
      const gone = Number.isNaN(positions[3 * row]);
      cast.looks[4 * row] = gone ? -1 : sizes[2 * row];
      cast.looks[4 * row + 1] = gone ? 0 : sizes[2 * row + 1];
      count -= Number(gone);
      for (let k = 3 * row; k < 3 * row + 3 && !gone; k++) {
        if (!Number.isNaN(this.#now.positions[k])) continue;
        this.#now.positions[k] = positions[k];
        this.#now.velocities[k] = velocities[k];
      }
    }
    return { ...cast, count };
  }

  /**
   * The frames that have been passed since the last drawing, or that a trail spans.
   * @param {number} index
   */
  #wayHere(index) {
    const { clocks, cast } = this.#reel;
    const since = Math.max(this.#shown ?? -1, this.#clock - this.#watch.trail);
    const most = cast.ids.length <= FEW ? 2048 : cast.ids.length <= MOST_TRAILED ? 16 : 0;
    const first = floorIndex(clocks, since) + Number(since === this.#shown);
    /** @type {Trace[]} */
    const traces = [];
    for (let k = Math.max(first, index + 1 - most); k <= index; k++) {
      const stored = this.shelf.peek(k);
      if (stored) traces.push({ ...stored, ids: cast.ids, clocks: clocks.subarray(k, k + 1) });
    }
    return traces;
  }

  #watchedRows() {
    const ids = new Set([this.#watch.selected, ...this.#watch.reference].filter((id) => id !== null));
    return [...ids].map((id) => floorIndex(this.#reel.cast.ids, id)).sort((a, b) => a - b);
  }

  /**
   * @param {number} row
   * @param {Cast} cast
   * @returns {Body}
   */
  #body(row, { ids, looks }) {
    const { origin, length, mass, pace } = this.#stage;
    return {
      id: ids[row],
      name: this.#names.get(ids[row]) ?? null,
      radius: looks[4 * row] * length,
      mass: looks[4 * row + 1] * mass,
      pinned: false,
      position: origin.map((at, axis) => at + this.#now.positions[3 * row + axis] * length),
      velocity: origin.map((_, axis) => (this.#now.velocities[3 * row + axis] * length) / pace),
    };
  }

  /** @param {number} index */
  #showPath(index) {
    const { clocks, cast } = this.#reel;
    const rows = this.#watchedRows();
    const ids = Uint32Array.from(rows, (row) => cast.ids[row]);
    /** @param {Float32Array} vectors */
    const pick = (vectors) => new Float32Array(rows.flatMap((row) => [...vectors.subarray(3 * row, 3 * row + 3)]));
    const end = Math.min(floorIndex(clocks, this.#clock + SECONDS_AHEAD) + 1, clocks.length - 1);
    /** @type {Trace[]} */
    const traces = [];
    for (let k = index; k <= end; k += Math.ceil((end + 1 - index) / 1024)) {
      const stored = this.shelf.peek(k);
      if (!stored) break;
      traces.push({
        ids,
        clocks: clocks.subarray(k, k + 1),
        positions: pick(stored.positions),
        velocities: pick(stored.velocities),
      });
    }
    this.#pathAt = this.#clock;
    this.#emit({ type: "path", id: this.#watch.selected, aimed: false, exact: true, traces });
  }
}

/**
 * @param {Float32Array} focus
 * @param {Float64Array} clocks
 * @param {number} index
 * @param {number} clock
 */
function blend(focus, clocks, index, clock) {
  const share = (clock - clocks[index]) / (clocks[index + 1] - clocks[index]) || 0;
  return focus
    .slice(4 * index, 4 * index + 4)
    .map((value, k) => (share ? value + share * (focus[4 * index + 4 + k] - value) : value));
}
