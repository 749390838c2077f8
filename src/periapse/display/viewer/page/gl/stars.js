/** @import { Batch } from "./batch.js" */
/** @import { Value } from "./program.js" */
import { newTexture, Program } from "./program.js";
import { BODY_INPUTS, DITHER, LENS, TINT, WHOLE_SCREEN } from "./shared.js";

const LEVELS = 6;

const VERTEX = `${LENS}${TINT}${BODY_INPUTS}
uniform float uWidth, uPeak, uHalo;
flat out vec3 vLight;
void main() {
  vec3 view = inView(aPosition), colour = tint(aLook, length(aVelocity));
  // Stars of equal mass would look like a print, so each has a brightness and a warmth of its own.
  float luck = fract(aLook.z * 17.0), warmth = fract(aLook.z * 431.0) - 0.5;
  float brightness = (0.45 + 5.0 * pow(luck, 8.0)) * (aLook.w == HALO ? uHalo : 1.0) * min(1.0 / shrink(view), 2.0);
  if (uColour == 0) colour *= 1.0 + warmth * vec3(0.35, 0.05, -0.3);
  vLight = colour * colour * uPeak * brightness;
  gl_PointSize = uWidth / uPixel;
  gl_Position = aLook.w < STAR || aLook.x < 0.0 || brightness == 0.0 ? NOWHERE : onScreen(view, vec2(0.0), 0.0);
}`;

const POINT = `
flat in vec3 vLight;
out vec4 colour;
void main() {
  vec2 offset = 2.0 * gl_PointCoord - 1.0;
  colour = vec4(vLight * max(exp(-4.5 * dot(offset, offset)) - 0.011, 0.0), 0.0);
}`;

const BLUR = `
uniform sampler2D uFrom;
uniform float uSpread, uGain;
in vec2 vPlace;
out vec4 colour;
void main() {
  vec2 d = uSpread / vec2(textureSize(uFrom, 0));
  colour = 2.0 * texture(uFrom, vPlace);
  for (float k = 0.0; k < 6.0; k++) colour += texture(uFrom, vPlace + d * sin(k * 1.0472 + vec2(0.26, 1.83)));
  colour *= uGain / 8.0;
}`;

const EXPOSE = `${DITHER}
uniform sampler2D uFrom, uHaze;
in vec2 vPlace;
out vec4 colour;
void main() {
  vec3 light = texture(uFrom, vPlace).rgb + 0.36 * texture(uHaze, vPlace).rgb;
  float most = max(max(light.r, light.g), max(light.b, 1e-6));
  // A logarithm shows a tail and a nucleus at once, and the brightest parts wash out to white as on film.
  float level = 1.0 - exp(-0.5 * log(1.0 + 2.2 * most));
  vec3 hue = mix(sqrt(light / most), vec3(1.0), smoothstep(0.55, 1.0, level));
  colour = vec4(hue * pow(level, 0.8) * 1.08 + dither(), 0.0);
}`;

/** Many points, whose light adds up, with a haze that shows where they are dense. */
export class Stars {
  /** @type {{texture: WebGLTexture, target: WebGLFramebuffer, width: number, height: number}[]} */
  #levels = [];
  #gl;
  #format;
  #points;
  #blur;
  #expose;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    const floats = gl.getExtension("EXT_color_buffer_float") ?? gl.getExtension("EXT_color_buffer_half_float");
    this.#format = floats ? gl.RGBA16F : gl.RGBA8;
    this.#points = new Program(gl, VERTEX, POINT);
    this.#blur = new Program(gl, WHOLE_SCREEN, BLUR);
    this.#expose = new Program(gl, WHOLE_SCREEN, EXPOSE);
  }

  /**
   * @param {[Batch, Record<string, Value>][]} batches
   */
  draw(batches) {
    const gl = this.#gl;
    const levels = this.#fitted();
    this.#aimAt(0);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.blendFunc(gl.ONE, gl.ONE);
    for (const [batch, uniforms] of batches) {
      batch.feed(this.#points.use(uniforms), false);
      gl.drawArrays(gl.POINTS, 0, batch.count);
    }
    gl.disable(gl.BLEND);
    for (let level = 1; level < LEVELS; level++) this.#spread(level - 1, level, 1.7, 1);
    gl.enable(gl.BLEND);
    for (let level = LEVELS - 1; level > 1; level--) this.#spread(level, level - 1, 1.2, 0.95);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, levels[0].width, levels[0].height);
    for (const unit of [1, 0]) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, levels[unit].texture);
    }
    this.#expose.use({ uFrom: 0, uHaze: 1 });
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** @param {number} level */
  #aimAt(level) {
    const { target, width, height } = this.#levels[level];
    this.#gl.bindFramebuffer(this.#gl.FRAMEBUFFER, target);
    this.#gl.viewport(0, 0, width, height);
  }

  /** @type {(from: number, to: number, uSpread: number, uGain: number) => void} */
  #spread = (from, to, uSpread, uGain) => {
    const gl = this.#gl;
    this.#aimAt(to);
    gl.bindTexture(gl.TEXTURE_2D, this.#levels[from].texture);
    this.#blur.use({ uFrom: 0, uSpread, uGain });
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  };

  #fitted() {
    const gl = this.#gl;
    const [first] = this.#levels;
    if (first?.width === gl.drawingBufferWidth && first.height === gl.drawingBufferHeight) return this.#levels;
    for (const { texture, target } of this.#levels) {
      gl.deleteTexture(texture);
      gl.deleteFramebuffer(target);
    }
    this.#levels = Array.from({ length: LEVELS }, (_, level) => {
      const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight].map((size) => Math.max(1, size >> level));
      const [texture, target] = [newTexture(gl, this.#format, width, height, gl.LINEAR), gl.createFramebuffer()];
      gl.bindFramebuffer(gl.FRAMEBUFFER, target);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
      return { texture, target, width, height };
    });
    return this.#levels;
  }
}
