/** @import { Value } from "./program.js" */
import { newTexture, Program, Stream } from "./program.js";
import { LENS, TINT } from "./shared.js";

/** @typedef {{rows: number, columns: number, head: number, count: number, fresh: number, points: Float32Array}} Lines As `Trails` has them. */

const VERTEX = `${LENS}${TINT}
layout(location = 0) in vec2 aFade;
layout(location = 1) in vec4 aLook;
uniform highp sampler2D uPoints;
uniform int uHead, uCount;
uniform float uWidth, uTaper, uStrength;
uniform vec4 uInk;
out vec4 vColour;
out float vAcross, vHalf, vSound, vAlong;

vec4 point(int age) {
  int rows = textureSize(uPoints, 0).y;
  vec4 point = texelFetch(uPoints, ivec2(gl_InstanceID, (uHead - clamp(age, 0, uCount - 1) + rows) % rows), 0);
  if (point.w < 0.0) return vec4(0.0, 0.0, 0.0, -1.0);
  point.xyz = inView(point.xyz);
  return shrink(point.xyz) > NEAR ? point : vec4(0.0, 0.0, 0.0, -1.0);
}

vec2 toward(vec4 from, vec4 to) {
  vec2 way = (to.xy / shrink(to.xyz) - from.xy / shrink(from.xyz)) * uZoom;
  return min(from.w, to.w) < 0.0 ? vec2(0.0) : way / (length(way) + 1e-3);
}

void main() {
  int age = gl_VertexID >> 1;
  vec4 here = point(age), newer = point(age - 1), older = point(age + 1);
  vec2 way = toward(older, here) + toward(here, newer);
  vSound = float(here.w >= 0.0 && aLook.x >= 0.0);
  vHalf = 0.5 * uWidth * mix(1.0, aFade.x, uTaper);
  vAcross = vSound * (float(gl_VertexID & 1) * 2.0 - 1.0) * (vHalf + uPixel);
  vAlong = aFade.y;
  vColour = vec4(mix(tint(aLook, here.w), uInk.rgb, uInk.a), 1.0) * uStrength * aFade.x;
  vec4 place = here.w >= 0.0 ? here : newer.w >= 0.0 ? newer : older;
  gl_Position = onScreen(place.xyz, vec2(-way.y, way.x) / (length(way) + 1e-6) * vAcross, 0.0);
}`;

const FRAGMENT = `
uniform float uPixel, uDashes;
in vec4 vColour;
in float vAcross, vHalf, vSound, vAlong;
out vec4 colour;
void main() {
  float cover = clamp((vHalf - abs(vAcross)) / uPixel + 0.5, 0.0, min(1.0, 2.0 * vHalf / uPixel));
  float dash = uDashes > 0.0 ? smoothstep(0.16, 0.24, abs(fract(vAlong * uDashes) - 0.5)) : 1.0;
  colour = vSound < 0.999 ? vec4(0.0) : vColour * cover * dash;
}`;

/** Smooth lines of any width, read from a texture that mirrors their ring. */
export class Ribbons {
  /** @type {Map<string, {texture: WebGLTexture, points: Float32Array}>} */
  #mirrors = new Map();
  #gl;
  #program;
  #fades;
  #looks;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#program = new Program(gl, VERTEX, FRAGMENT);
    this.#fades = new Stream(gl);
    this.#looks = new Stream(gl);
  }

  /**
   * @param {string} name Lines of one name share a texture.
   * @param {Lines} lines
   * @param {Float32Array} looks For each column that is in use. A negative radius hides it.
   * @param {[number, number][]} fades For each row to draw, from the newest: its strength, and how far along it is.
   * @param {...Record<string, Value>} uniforms
   */
  draw(name, lines, looks, fades, ...uniforms) {
    const gl = this.#gl;
    if (fades.length < 2 || !looks.length) return;
    this.#mirror(name, lines);
    const bothSides = new Float32Array(4 * fades.length);
    fades.forEach(([strength, along], age) => {
      bothSides[4 * age] = bothSides[4 * age + 2] = strength;
      bothSides[4 * age + 1] = bothSides[4 * age + 3] = along;
    });
    this.#program
      .use({ uDashes: 0, uTaper: 0, uInk: [0, 0, 0, 0] }, ...uniforms, {
        uPoints: 0,
        uHead: lines.head,
        uCount: fades.length,
      })
      .feed(0, this.#fades.fill(bothSides), 2, false)
      .feed(1, this.#looks.fill(looks), 4, true);
    gl.depthFunc(gl.LESS);
    gl.depthMask(false);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 2 * fades.length, looks.length / 4);
  }

  /**
   * @param {string} name
   * @param {Lines} lines
   */
  #mirror(name, lines) {
    const gl = this.#gl;
    const { rows, columns, head, points } = lines;
    const old = this.#mirrors.get(name);
    if (old?.points === points) {
      gl.bindTexture(gl.TEXTURE_2D, old.texture);
    } else {
      if (old) gl.deleteTexture(old.texture);
      this.#mirrors.set(name, { texture: newTexture(gl, gl.RGBA32F, columns, rows, gl.NEAREST), points });
      lines.fresh = rows;
    }
    // The row before the fresh ones may have been written again before they came.
    const fresh = lines.fresh && Math.min(lines.fresh + 1, rows);
    const wrapped = Math.max(0, fresh - head - 1);
    for (const [first, count] of [
      [head + 1 - (fresh - wrapped), fresh - wrapped],
      [rows - wrapped, wrapped],
    ]) {
      if (count)
        gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, first, columns, count, gl.RGBA, gl.FLOAT, points, 4 * first * columns);
    }
    lines.fresh = 0;
  }
}
