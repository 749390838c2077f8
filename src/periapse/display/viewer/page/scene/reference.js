/** @import { Vector } from "../types.js" */
/** @import { Axes } from "./vectors.js" */
import { cross, dot, minus, mix, norm, onto, outOf, plus, scaled, UNTURNED, ZERO } from "./vectors.js";

/** @typedef {{origin: Vector, axes: Axes}} Basis */

/** @type {Basis} */
export const FIXED = { origin: ZERO, axes: UNTURNED };

/** @type {(basis: Basis, point: Vector) => Vector} */
export const seenFrom = (basis, point) => onto(basis.axes, minus(point, basis.origin));

/** @type {(basis: Basis, point: Vector) => Vector} */
export const inSpace = (basis, point) => plus(basis.origin, outOf(basis.axes, point));

/** What the view is fixed to: space, one body, or a pair that it turns with, about their centre of mass. */
export class Reference {
  /**
   * @param {number[]} ids
   * @param {number} share The second body's, of the pair's mass.
   * @param {Vector} axis It stays, because one that followed the pair would flip whenever they reversed.
   */
  constructor(ids = [], share = 0, axis = UNTURNED[2]) {
    this.ids = ids;
    this.share = share;
    this.axis = axis;
  }

  /**
   * @param {number[]} ids
   * @param {number[]} masses
   * @param {Vector[]} positions
   * @param {Vector[]} velocities
   */
  static ofPair(ids, masses, [a, b], [u, v]) {
    const normal = cross(minus(b, a), minus(v, u));
    const length = norm(normal) * (normal[2] < 0 ? -1 : 1);
    const share = masses[1] / (masses[0] + masses[1]);
    return new Reference(ids, Number.isFinite(share) ? share : 0.5, length ? scaled(normal, 1 / length) : UNTURNED[2]);
  }

  /**
   * @param {Vector[]} positions Of its bodies.
   * @returns {Basis}
   */
  basis([a, b]) {
    if (!a) return FIXED;
    if (!b) return { origin: a, axes: UNTURNED };
    const across = cross(this.axis, minus(b, a));
    const y = scaled(across, 1 / norm(across));
    return { origin: mix(a, b, this.share), axes: norm(across) === 0 ? UNTURNED : [cross(y, this.axis), y, this.axis] };
  }

  /**
   * The velocity of a point in space that is at rest in this view.
   * @param {Vector[]} positions
   * @param {Vector[]} velocities
   * @param {Vector} point
   */
  carrying([a, b], [u, v], point) {
    if (!b) return u ?? ZERO;
    const across = cross(this.axis, minus(b, a));
    const spin = dot(across, minus(v, u)) / dot(across, across) || 0;
    return plus(mix(u, v, this.share), cross(this.axis, minus(point, mix(a, b, this.share))), spin);
  }
}
