/** @import { Lens } from "../scene/camera.js" */
import { Program } from "./program.js";
import { DITHER, LENS, WHOLE_SCREEN } from "./shared.js";

const FRAGMENT = `${LENS}${DITHER}
uniform float uSpacing, uFine, uGrid;
in vec2 vPlace;
out vec4 colour;

float lines(vec2 at) {
  vec2 pixels = abs(fract(at - 0.5) - 0.5) / fwidth(at);
  return (1.0 - min(min(pixels.x, pixels.y), 1.0)) * (1.0 - smoothstep(0.06, 0.25, length(fwidth(at))));
}

void main() {
  vec2 pixels = (vPlace - 0.5) * uSize;
  float middle = exp(-4.0 * dot(pixels, pixels) / dot(uSize, uSize) * 1.6);
  vec3 light = mix(vec3(0.012, 0.014, 0.03), vec3(0.035, 0.045, 0.09), middle);
  if (uGrid > 0.0) {
    vec3 facing = vec3(pixels / uZoom, 0.0) * uTurn, at = facing;
    float reach = 1.0;
    if (uPerspective > 0.0) {
      vec3 eye = vec3(0.0, 0.0, 1.0 / uPerspective) * uTurn;
      reach = (eye.z + uTarget.z) / (eye.z - facing.z);
      at = mix(eye, facing, reach);
    }
    vec2 cell = (at.xy + uTarget.xy) / uSpacing;
    float strength = max(lines(cell / 5.0), uFine * lines(cell));
    float near = exp(-4.5 * dot(at.xy, at.xy) * uZoom * uZoom / dot(uSize, uSize));
    light += reach > 0.0 ? vec3(0.045, 0.06, 0.1) * uGrid * strength * near : vec3(0.0);
  }
  colour = vec4(light + dither(), 1.0);
}`;

/** The night, and a faint grid on the x-y plane that shows how the view moves and tilts. */
export class Backdrop {
  #gl;
  #program;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#program = new Program(gl, WHOLE_SCREEN, FRAGMENT);
  }

  /**
   * @param {Lens} lens
   * @param {Record<string, import("./program.js").Value>} uniforms
   * @param {number} uGrid Its strength.
   */
  draw(lens, uniforms, uGrid) {
    // The fine lines fade in as they draw apart, and then become the coarse ones.
    const level = Math.log(28 / lens.zoom) / Math.log(5);
    this.#program.use(uniforms, { uGrid, uSpacing: 5 ** Math.ceil(level), uFine: Math.ceil(level) - level });
    this.#gl.drawArrays(this.#gl.TRIANGLES, 0, 3);
  }
}
