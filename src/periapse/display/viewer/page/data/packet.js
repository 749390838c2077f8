/** @import { Packet } from "../types.js" */

const KINDS = { float32: Float32Array, float64: Float64Array, uint32: Uint32Array, uint8: Uint8Array };

/**
 * The arrays in the result are views of the buffer.
 * @param {ArrayBuffer} buffer
 * @returns {Packet}
 */
export function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const header = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  return JSON.parse(header, (_, value) => {
    if (!value?.array) return value;
    return new KINDS[/** @type {keyof typeof KINDS} */ (value.array)](buffer, 4 + length + value.at, value.length);
  });
}
