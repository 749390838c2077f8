// GLSL that several shaders use. Lengths on the screen are in CSS pixels.

/** @import { Lens } from "../scene/camera.js" */
import { HALO, STAR, SUN } from "../scene/crowd.js";

export const COLOUR_MODES = ["body", "speed", "mass"];
/** From slow or light to fast or heavy. */
export const RAMP = ["#4d5bff", "#b45cf2", "#ff5f96", "#ffa44a", "#fff3b8"];
const BODIES = ["#5ab8ff", "#ff9d4d", "#5fe3a8", "#ff74ab", "#b795ff", "#ffdb6b", "#56e0e6", "#ff7a6b", "#c3c8d4"];
const STARS = ["#6fa8ff", "#ffa057", "#6fe0a0", "#ff7fc0", "#ffe27a", "#6fe3f0"];

/** @param {string[]} colours */
function table(colours) {
  const rgb = colours.map((hex) =>
    [1, 3, 5].map((at) => (Number.parseInt(hex.slice(at, at + 2), 16) / 255).toFixed(3)),
  );
  return `vec3[](${rgb.map((parts) => `vec3(${parts})`)})`;
}

/** @param {Lens} lens */
export function lensUniforms({ turn, target, zoom, perspective, width, height }) {
  return { uTurn: turn.flat(), uTarget: target, uZoom: zoom, uPerspective: perspective, uSize: [width, height] };
}

export const LENS = `
uniform mat3 uTurn;
uniform vec3 uTarget;
uniform float uZoom, uPerspective, uPixel;
uniform vec2 uSize;
const vec4 NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);
const float NEAR = 0.02;

vec3 inView(vec3 point) { return uTurn * (point - uTarget); }
float shrink(vec3 view) { return 1.0 - view.z * uPerspective; }
// A place in the view, moved by some pixels, and in depth toward the eye by a length.
vec4 onScreen(vec3 view, vec2 pixels, float forward) {
  float w = shrink(view);
  float depth = uPerspective > 0.0 ? 1.0 - 2.0 * NEAR / max(w - forward * uPerspective, NEAR) : 0.0;
  return w < NEAR ? NOWHERE : vec4((view.xy * uZoom + pixels * w) * 2.0 / uSize, depth * w, w);
}`;

export const TINT = `
uniform int uColour;
uniform vec2 uRange;
const float SUN = ${SUN}.0, STAR = ${STAR}.0, HALO = ${HALO}.0;
const vec3 RAMP[] = ${table(RAMP)}, BODIES[] = ${table(BODIES)}, STARS[] = ${table(STARS)};

// A look is the radius, the mass, the hue and the role.
vec3 tint(vec4 look, float speed) {
  if (look.w == SUN) return vec3(1.0, 0.72, 0.32);
  if (uColour == 0) {
    if (look.w == HALO) return vec3(0.42, 0.36, 0.8);
    return look.w == STAR ? STARS[int(look.z) % ${STARS.length}] : BODIES[int(look.z) % ${BODIES.length}];
  }
  float value = uColour == 1 ? speed : abs(look.y);
  float along = ${RAMP.length - 1}.0 * clamp(log(max(value, 1e-37) / uRange.x) / log(uRange.y / uRange.x), 0.0, 0.9999);
  return mix(RAMP[int(along)], RAMP[int(along) + 1], fract(along));
}`;

export const BODY_INPUTS = `
layout(location = 0) in vec3 aPosition;
layout(location = 1) in vec3 aVelocity;
layout(location = 2) in vec4 aLook;`;

export const WHOLE_SCREEN = `
out vec2 vPlace;
void main() {
  vPlace = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
  gl_Position = vec4(vPlace * 2.0 - 1.0, 0.0, 1.0);
}`;

/** Half a level of noise, which hides the bands in a dim gradient. */
export const DITHER = `
float dither() { return (fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715)))) - 0.5) / 255.0; }`;
