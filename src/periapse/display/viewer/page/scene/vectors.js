/** @import { Vector } from "../types.js" */

/** @typedef {[Vector, Vector, Vector]} Axes The rows of a rotation. */

/** @type {Vector} */
export const ZERO = [0, 0, 0];
/** @type {Axes} */
export const UNTURNED = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** @type {(a: Vector, b: Vector, times?: number) => Vector} */
export const plus = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]];

/** @type {(a: Vector, b: Vector) => Vector} */
export const minus = (a, b) => plus(a, b, -1);

/** @type {(a: Vector, factor: number) => Vector} */
export const scaled = (a, factor) => plus(ZERO, a, factor);

/** @type {(a: Vector, b: Vector, share: number) => Vector} */
export const mix = (a, b, share) => plus(a, minus(b, a), share);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector) => number} */
export const norm = (a) => Math.sqrt(dot(a, a));

/** @type {(axes: Axes, a: Vector) => Vector} */
export const onto = (axes, a) => [dot(axes[0], a), dot(axes[1], a), dot(axes[2], a)];

/** @type {(axes: Axes, a: Vector) => Vector} */
export const outOf = (axes, a) => plus(plus(scaled(axes[0], a[0]), axes[1], a[1]), axes[2], a[2]);

/** @type {(numbers: ArrayLike<number>, first: number) => Vector} */
export const vectorAt = (numbers, first) => [numbers[first], numbers[first + 1], numbers[first + 2] ?? 0];

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
