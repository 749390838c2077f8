/** @import { Vector } from "../types.js" */
/** @import { Basis } from "./reference.js" */
/** @import { Axes } from "./vectors.js" */
import { inSpace } from "./reference.js";
import { clamp, minus, mix, norm, onto, outOf, plus, scaled, ZERO } from "./vectors.js";

/** The eye is this many times `half` from the target. */
const DISTANCE = 3.6;
const MARGIN = 1.28;
const CLOSEST_FRAMING = 0.3;
/** Seconds. Few bodies swing far out and back, and the view must not breathe with them. */
const MEMORY = 25;

/**
 * @typedef {object} Lens All that it takes to put a point on the screen. `gl/shared.js` does the same for the GPU.
 * @property {Axes} turn
 * @property {Vector} target
 * @property {number} zoom Pixels for a unit of length, at the target.
 * @property {number} perspective 1 over the eye's distance, or 0 for a flat view.
 * @property {number} width
 * @property {number} height
 */

/**
 * Pixels from the top left, and the pixels for a unit of length there, which are negative behind the eye.
 * @param {Lens} lens
 * @param {Vector} point
 * @returns {Vector}
 */
export function project(lens, point) {
  const [x, y, z] = onto(lens.turn, minus(point, lens.target));
  const zoom = lens.zoom / (1 - z * lens.perspective);
  return [lens.width / 2 + x * zoom, lens.height / 2 - y * zoom, zoom];
}

/** It orbits a target, in the coordinates of the view's reference. */
export class Camera {
  width = 1;
  height = 1;
  /** @type {Vector} */
  target = ZERO;
  /** The length from the target to the nearer edge of the screen. */
  half = MARGIN;
  yaw = 0;
  /** From looking down the z axis. */
  pitch = 0;
  flat = true;
  automatic = true;
  /** @type {{target: Vector, half: number} | null} */
  #goal = null;
  #held = 0;

  /** @returns {Axes} */
  get turn() {
    const [c, s, up, out] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.cos(this.pitch), Math.sin(this.pitch)];
    return [
      [c, s, 0],
      [-s * up, c * up, out],
      [s * out, -c * out, up],
    ];
  }

  get zoom() {
    return Math.min(this.width, this.height) / 2 / this.half;
  }

  /**
   * For points in space, given the reference's basis, or else for points in the reference's coordinates.
   * @param {Basis} basis
   * @returns {Lens}
   */
  lens(basis) {
    const turn = /** @type {Axes} */ (this.turn.map((row) => outOf(basis.axes, row)));
    const perspective = this.flat ? 0 : 1 / (DISTANCE * this.half);
    return {
      turn,
      target: inSpace(basis, this.target),
      zoom: this.zoom,
      perspective,
      width: this.width,
      height: this.height,
    };
  }

  /**
   * The point under a pixel: on the level of the target, or facing the eye if that level is seen nearly edge on.
   * @param {number} x
   * @param {number} y
   */
  pointAt(x, y) {
    const facing = this.#offset(x, y);
    const eye = scaled(this.turn[2], DISTANCE * this.half);
    const reach = eye[2] / (eye[2] - facing[2]);
    const level = !this.flat && Math.abs(Math.cos(this.pitch)) > 0.25 && reach > 0 && reach < 4;
    return plus(this.target, level ? mix(eye, facing, reach) : facing);
  }

  /** @type {(x: number, y: number) => Vector} */
  #offset = (x, y) => outOf(this.turn, [(x - this.width / 2) / this.zoom, (this.height / 2 - y) / this.zoom, 0]);

  hold() {
    this.automatic = false;
    this.#goal = null;
  }

  /** @type {(right: number, down: number) => void} */
  pan = (right, down) => {
    this.hold();
    this.target = minus(this.target, this.#offset(this.width / 2 + right, this.height / 2 + down));
  };

  /**
   * What is under the pixel stays there.
   * @param {number} factor
   */
  magnify(factor, x = this.width / 2, y = this.height / 2) {
    this.hold();
    const before = this.#offset(x, y);
    this.half = clamp(this.half / factor, 1e-6, 1e9);
    this.target = plus(this.target, minus(before, this.#offset(x, y)));
  }

  /** @type {(yaw: number, pitch: number) => void} */
  rotate = (yaw, pitch) => {
    this.yaw += yaw;
    if (!this.flat) this.pitch = clamp(this.pitch + pitch, 0, Math.PI);
  };

  /** @type {(target: Vector, half: number) => void} */
  glideTo = (target, half) => {
    this.automatic = false;
    this.#goal = { target, half };
  };

  /**
   * Aim to show a ball. The view widens at once, and narrows only when the ball has stayed small.
   * @param {Vector} centre
   * @param {number} radius
   * @param {number} seconds Of play since the last call, or Infinity to forget the past.
   */
  frame(centre, radius, seconds) {
    if (!(this.automatic && Number.isFinite(radius + norm(centre)))) return;
    this.#held = Math.max(radius || 1, CLOSEST_FRAMING, this.#held * Math.exp(-seconds / MEMORY));
    this.#goal = { target: centre, half: this.#held * MARGIN };
    // Easing must not lose a system that drifts quickly.
    const behind = norm(minus(centre, this.target)) / this.half;
    if (seconds < Infinity && behind > 0.4) this.target = mix(centre, this.target, 0.4 / behind);
  }

  /**
   * Move toward the goal, and say whether that moved a pixel.
   * @param {number} seconds
   */
  ease(seconds) {
    if (!this.#goal) return false;
    const { target, half } = this.#goal;
    if (norm(minus(target, this.target)) * this.zoom < 0.05 && Math.abs(half / this.half - 1) < 1e-4) return false;
    const share = 1 - Math.exp(-seconds * 4);
    const next = this.half * (half / this.half) ** share;
    // On the screen the target must close in, however quickly the view narrows.
    this.target = mix(target, this.target, (1 - share) * Math.min(1, next / this.half));
    this.half = next;
    return true;
  }
}
