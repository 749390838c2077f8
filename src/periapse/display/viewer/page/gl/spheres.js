/** @import { Batch } from "./batch.js" */
/** @import { Value } from "./program.js" */
import { Program } from "./program.js";
import { BODY_INPUTS, DITHER, LENS, TINT } from "./shared.js";

const VERTEX = `${LENS}${TINT}${BODY_INPUTS}
uniform float uSmallest, uHeaviest, uGlow;
uniform vec4 uSun;
out vec2 vOffset;
flat out vec3 vTint, vLight;
flat out float vRadius, vRelief, vShines, vReach;

void main() {
  vec3 view = inView(aPosition);
  bool sun = aLook.w == SUN;
  // What is too small to see is drawn by its mass.
  float share = uHeaviest > 0.0 ? pow(abs(aLook.y) / uHeaviest + 1e-15, aLook.x == 0.0 ? 0.33 : 0.08) : 0.0;
  float smallest = sun ? max(6.0, 2.0 * uSmallest) : uSmallest * (0.65 + 1.25 * share);
  vRadius = max(aLook.x * uZoom / shrink(view), smallest);
  vRelief = smoothstep(1.0, 4.0, aLook.x * uZoom / shrink(view));
  vReach = uGlow > 0.0 ? (sun ? 60.0 + 5.0 * vRadius : 9.0 * vRadius) : vRadius + 1.5;
  vOffset = (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0) * vReach;
  vTint = tint(aLook, length(aVelocity));
  vShines = sun ? 2.0 : float(aLook.x == 0.0);
  vec3 toSun = inView(uSun.xyz) - view;
  vLight = normalize(uSun.w > 0.0 ? toSun / (length(toSun) + 1e-20) + vec3(0.0, 0.0, 0.55) : vec3(-0.45, 0.55, 0.7));
  gl_Position = aLook.x < 0.0 ? NOWHERE : onScreen(view, vOffset, 0.6 * vRadius * shrink(view) / uZoom);
}`;

const INPUTS = `
uniform float uPixel;
in vec2 vOffset;
flat in vec3 vTint, vLight;
flat in float vRadius, vRelief, vShines, vReach;
out vec4 colour;`;

const SURFACE = `${INPUTS}
uniform vec2 uKept; // Of the edge, and of the core.
void main() {
  float r = length(vOffset), cover = clamp((vRadius - r) / uPixel + 0.5, 0.0, 1.0);
  if (cover == 0.0 || (cover == 1.0 ? uKept.y : uKept.x) == 0.0) discard;
  vec2 across = vOffset / max(vRadius, r);
  vec3 normal = vec3(across, sqrt(max(1.0 - dot(across, across), 0.0))), light;
  if (vShines == 2.0) {
    light = mix(vec3(1.0, 0.7, 0.3), vec3(1.0, 0.98, 0.88), smoothstep(0.0, 0.85, normal.z));
  } else if (vShines == 1.0) {
    light = mix(vTint, vec3(1.0), 0.85 * smoothstep(0.2, 0.95, normal.z));
  } else {
    float lit = smoothstep(-0.15, 1.0, dot(normal, vLight));
    float gleam = pow(max(dot(normal, normalize(vLight + vec3(0.0, 0.0, 1.0))), 0.0), 48.0);
    vec3 albedo = vTint * vTint;
    vec3 shaded = albedo * (0.05 + 0.95 * lit) + 0.3 * gleam + (0.1 * albedo + 0.02) * pow(1.0 - normal.z, 3.0);
    // Shading a few pixels would only dim them.
    light = sqrt(mix(albedo, shaded, max(vRelief, 0.35)));
  }
  colour = vec4(light, 1.0) * cover;
}`;

const GLOW = `${INPUTS}${DITHER}
void main() {
  float r = length(vOffset), past = max(r - vRadius, 0.0), end = 1.0 - smoothstep(0.15, 1.0, r / vReach);
  float near = exp(-past / (2.5 + 0.22 * vRadius)), far = 1.0 / (1.0 + pow(past / (0.16 * vReach), 1.6));
  vec3 light = vShines == 2.0 ? vec3(1.0, 0.62, 0.22) * 0.62 * near + vec3(1.0, 0.48, 0.2) * 0.36 * far : vTint * (0.45 * near + 0.26 * far);
  colour = vec4((light + dither()) * end, 0.0);
}`;

const GHOST = `${INPUTS}
void main() {
  float r = length(vOffset), inside = clamp((vRadius - r) / uPixel + 0.5, 0.0, 1.0);
  float ring = clamp((0.7 - abs(r - vRadius)) / uPixel + 0.5, 0.0, 1.0);
  colour = vec4(mix(vTint, vec3(1.0), 0.5), 1.0) * max(0.75 * ring, 0.12 * inside);
}`;

/** Bodies as lit discs that face the eye, which is how a sphere looks. */
export class Spheres {
  #gl;
  #programs;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#programs = {
      surface: new Program(gl, VERTEX, SURFACE),
      glow: new Program(gl, VERTEX, GLOW),
      ghost: new Program(gl, VERTEX, GHOST),
    };
  }

  /**
   * The opaque "cores" go first, and hide what is behind them. The "edges" are blended in last. A flat view
   * has no depth, and draws them "whole".
   * @param {"glow" | "cores" | "edges" | "whole" | "ghost"} part
   * @param {Batch} batch
   * @param {Record<string, Value>} uniforms
   */
  draw(part, batch, uniforms) {
    const gl = this.#gl;
    if (!batch.count) return;
    const program = this.#programs[part === "glow" || part === "ghost" ? part : "surface"];
    batch.feed(
      program.use(uniforms, {
        uGlow: Number(part === "glow"),
        uKept: [Number(part !== "cores"), Number(part !== "edges")],
      }),
      true,
    );
    gl.depthFunc(part === "glow" ? gl.ALWAYS : gl.LEQUAL);
    gl.depthMask(part === "cores");
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, batch.count);
  }
}
