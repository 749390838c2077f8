/** @typedef {{positions: Float32Array, velocities: Float32Array | null}} Moment */

/**
 * Draw bodies between two moments, on the cubic that matches both. Where the moments are too far apart for their
 * velocities to say anything of the way, it is the straight line. This is for the eye, and feeds no result.
 * @param {Moment} from
 * @param {Moment} to
 * @param {number} seconds From one to the other.
 * @param {number} share Of the way.
 * @param {Moment} out
 */
export function between(from, to, seconds, share, out) {
  const [x0, x1, v0, v1, x, v] = [
    from.positions,
    to.positions,
    from.velocities,
    to.velocities,
    out.positions,
    out.velocities,
  ];
  const leaving = share * (1 - share) ** 2;
  const arriving = -(share ** 2) * (1 - share);
  for (let i = 0; i < x.length; i += 3) {
    let chord2 = 0;
    let misfit2 = 0;
    for (let k = i; v0 && v1 && k < i + 3; k++) {
      const chord = x1[k] - x0[k];
      chord2 += chord ** 2;
      misfit2 += (v0[k] * seconds - chord) ** 2 + (v1[k] * seconds - chord) ** 2;
    }
    const bends = misfit2 < 3 * chord2;
    for (let k = i; k < i + 3; k++) {
      const chord = x1[k] - x0[k];
      x[k] = x0[k] + share * chord;
      if (!(v0 && v1)) continue;
      if (bends) x[k] += leaving * (v0[k] * seconds - chord) + arriving * (v1[k] * seconds - chord);
      if (v) v[k] = v0[k] + share * (v1[k] - v0[k]);
    }
  }
}

/**
 * The last index whose value is at most the one given, or 0.
 * @param {ArrayLike<number>} rising
 * @param {number} value
 */
export function floorIndex(rising, value) {
  let [low, high] = [0, rising.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (rising[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
