/** @import { Crowd } from "../scene/crowd.js" */
/** @import { Theatre } from "../scene/theatre.js" */
/** @import { Value } from "./program.js" */
/** @import { Lines } from "./ribbons.js" */
import { FEW } from "../scene/crowd.js";
import { FIXED } from "../scene/reference.js";
import { clamp } from "../scene/vectors.js";
import { Backdrop } from "./backdrop.js";
import { Batch } from "./batch.js";
import { boxEdges, pathFades, trailFades, trailLooks } from "./lines.js";
import { Ribbons } from "./ribbons.js";
import { COLOUR_MODES, lensUniforms } from "./shared.js";
import { Spheres } from "./spheres.js";
import { Stars } from "./stars.js";

/** @typedef {Record<string, Value>} Uniforms */

const MOST_PIXEL_RATIO = 2;
/** The mean brightness of the stars over the action's disc. */
const EXPOSURE = 0.3;

/** It draws the theatre, from the back to the front. */
export class Painter {
  /** @type {Lines | null} */
  #walls = null;
  #canvas;
  #theatre;
  #gl;
  #backdrop;
  #stars;
  #spheres;
  #ribbons;
  #batches;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Theatre} theatre
   */
  constructor(canvas, theatre) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, preserveDrawingBuffer: true });
    if (!gl)
      throw new Error("This browser gives no WebGL2, which the viewer draws with. Turn on its hardware acceleration.");
    this.#canvas = canvas;
    this.#theatre = theatre;
    this.#gl = gl;
    this.#backdrop = new Backdrop(gl);
    this.#stars = new Stars(gl);
    this.#spheres = new Spheres(gl);
    this.#ribbons = new Ribbons(gl);
    const batch = () => new Batch(gl);
    this.#batches = { stars: batch(), solids: batch(), glowing: batch(), ghostStars: batch(), ghosts: batch() };
    theatre.on("stage", () => {
      this.#walls = theatre.stage?.walls ? boxEdges(theatre.stage.walls) : null;
    });
  }

  draw() {
    const [gl, batches, spheres] = [this.#gl, this.#batches, this.#spheres];
    const { camera, basis, bodies, twin, look, range } = this.#theatre;
    const speeds = look.colour === "speed";
    const solids = bodies.solids?.length ?? bodies.cast.count;
    const common = {
      uPixel: this.#fitCanvas(),
      uColour: COLOUR_MODES.indexOf(look.colour),
      uRange: range.ends,
      uSmallest: solids <= 12 ? 3.6 : solids <= FEW ? 2.6 : solids <= 5000 ? 1.3 : 0.75,
      uHeaviest: bodies.heaviest,
      uSun: bodies.sun < 0 ? [0, 0, 0, 0] : [...bodies.place(bodies.sun), 1],
    };
    const inSpace = { ...common, ...lensUniforms(camera.lens(basis)) };
    const inView = { ...common, ...lensUniforms(camera.lens(FIXED)) };

    gl.depthMask(true);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.disable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
    this.#backdrop.draw(camera.lens(FIXED), inView, look.grid ? (bodies.stars ? 0.5 : 1) : 0);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    if (bodies.solids) this.#drawStars(inSpace);
    gl.enable(gl.DEPTH_TEST);
    spheres.draw("glow", batches.glowing.load(bodies, bodies.glowing, speeds), inSpace);
    if (twin) spheres.draw("ghost", batches.ghosts.load(twin, twin.solids, speeds), inSpace);
    batches.solids.load(bodies, bodies.solids, speeds);
    if (!camera.flat) spheres.draw("cores", batches.solids, inSpace);
    if (this.#walls) {
      const style = { uWidth: 1.5, uStrength: 0.7, uInk: [0.45, 0.53, 0.7, 1] };
      this.#ribbons.draw(
        "walls",
        this.#walls,
        new Float32Array(4 * this.#walls.columns),
        Array(2).fill([1, 0]),
        inSpace,
        style,
      );
    }
    const trail =
      solids <= FEW ? { uWidth: 2.6, uStrength: 0.9, uTaper: 0.6 } : { uWidth: 1.5, uStrength: 0.45, uTaper: 0.6 };
    if (twin)
      this.#drawTrails("twin", twin, inView, {
        ...trail,
        uWidth: 1.2,
        uStrength: 0.6 * trail.uStrength,
        uInk: [1, 1, 1, 0.5],
      });
    this.#drawTrails("trails", bodies, inView, trail);
    this.#drawPath(inView);
    spheres.draw(camera.flat ? "whole" : "edges", batches.solids, inSpace);
  }

  /** Returns the width of a device's pixel. */
  #fitCanvas() {
    const [canvas, { camera }] = [this.#canvas, this.#theatre];
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
    const [width, height] = [camera.width, camera.height].map((size) => Math.max(1, Math.round(size * ratio)));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#gl.viewport(0, 0, this.#gl.drawingBufferWidth, this.#gl.drawingBufferHeight);
    return 1 / ratio;
  }

  /** @param {Uniforms} uniforms */
  #drawStars(uniforms) {
    const { bodies, twin, look, camera, frame } = this.#theatre;
    const speeds = look.colour === "speed";
    // Each star shines so that the whole is as bright at any count and zoom, until single stars stand apart.
    const roomEach = (Math.PI * (clamp(frame?.focus[3] ?? 1, 0.5, 2) * camera.zoom) ** 2) / Math.max(bodies.stars, 1);
    const uWidth = clamp(0.7 * Math.sqrt(roomEach), 2.6, 4.2);
    const uPeak = Math.min((EXPOSURE * roomEach) / (0.17 * uWidth ** 2), 0.8);
    const style = { ...uniforms, uWidth, uPeak, uHalo: look.halo ? 0.5 : 0 };
    /** @type {[Batch, Uniforms][]} */
    const batches = [[this.#batches.stars.load(bodies, null, speeds), style]];
    if (twin) batches.push([this.#batches.ghostStars.load(twin, null, speeds), { ...style, uPeak: 0.25 * uPeak }]);
    this.#stars.draw(batches);
  }

  /**
   * @param {string} name
   * @param {Crowd} crowd
   * @param {...Uniforms} uniforms
   */
  #drawTrails(name, crowd, ...uniforms) {
    const fades = trailFades(crowd.trails, this.#theatre.frame?.clock ?? 0);
    this.#ribbons.draw(name, crowd.trails, trailLooks(crowd), fades, ...uniforms);
  }

  /** @param {Uniforms} uniforms */
  #drawPath(uniforms) {
    const { path, frame } = this.#theatre;
    if (!(path && frame)) return;
    const looks = new Float32Array(4 * path.trails.slots.size).fill(-1);
    const slot = path.trails.slots.get(path.id) ?? 0;
    looks.fill(0, 4 * slot, 4 * slot + 4);
    const style = { uWidth: 1.7, uStrength: path.exact ? 0.9 : 0.65, uDashes: 12, uInk: [0.92, 0.95, 1, 1] };
    this.#ribbons.draw(
      "path",
      path.trails,
      looks,
      pathFades(path.trails, path.aimed ? -Infinity : frame.clock),
      uniforms,
      style,
    );
  }
}
