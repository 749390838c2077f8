/** @import { Body, Frame, Message, Packet, Path, Source, Stage, Status, Vector } from "../types.js" */
/** @import { Basis } from "./reference.js" */
import { Camera } from "./camera.js";
import { Crowd, FEW } from "./crowd.js";
import { Range } from "./ranges.js";
import { FIXED, inSpace, Reference, seenFrom } from "./reference.js";
import { Trails } from "./trails.js";
import { minus, norm, scaled, vectorAt, ZERO } from "./vectors.js";

/** @typedef {"stage" | "frame" | "status" | "choice" | "draw" | "notice" | "failure" | "file"} Topic */

const TILT = 0.95;
const PATH_SECONDS = 6;

/** All that the page knows. The controls and the painter read it, and hear from it when it changes. */
export class Theatre {
  /** @type {Source | null} */
  source = null;
  /** @type {Stage | null} */
  stage = null;
  /** @type {Frame | null} */
  frame = null;
  /** @type {Status | null} */
  status = null;
  bodies = new Crowd();
  /** @type {Crowd | null} */
  twin = null;
  camera = new Camera();
  range = new Range();
  reference = new Reference();
  /** @type {Basis} */
  basis = FIXED;
  /** @type {number | null} */
  selected = null;
  /** @type {{id: number, aimed: boolean, exact: boolean, trails: Trails} | null} */
  path = null;
  aiming = false;
  look = { colour: "body", trails: 1, labels: true, grid: true, halo: false };
  /** It needs drawing. */
  stale = true;
  /** When it began to wait for a frame, or null. */
  waitingSince = /** @type {number | null} */ (performance.now());
  /** @type {Map<Topic, ((detail?: any) => void)[]>} */
  #listeners = new Map();
  #watching = "";
  #framedAt = 0;
  #serial = 0;
  #awaited = 0;

  /** @type {(topic: Topic, listener: (detail?: any) => void) => void} */
  on = (topic, listener) => {
    this.#listeners.set(topic, [...(this.#listeners.get(topic) ?? []), listener]);
  };

  /** @type {(topic: Topic, detail?: unknown) => void} */
  emit = (topic, detail) => {
    for (const listener of this.#listeners.get(topic) ?? []) listener(detail);
  };

  /** @param {Message} message */
  send(message) {
    if (message.type !== "download") this.waitingSince ??= performance.now();
    this.source?.send(message);
  }

  /**
   * Send what a control has been set to.
   * @param {Message} message
   */
  change(message) {
    this.#awaited = ++this.#serial;
    this.send({ ...message, serial: this.#serial });
  }

  /** What the engine says takes in every change. Until then, it would flick a control back. */
  get heard() {
    return (this.status?.heard ?? 0) >= this.#awaited;
  }

  /** Seconds on the clock. A crowd's trails are short, or they would hide it. */
  get trailSeconds() {
    const count = this.bodies.solids?.length ?? this.bodies.cast.count;
    return this.look.trails * (count <= 12 ? 7 : count <= FEW ? 2.5 : count <= 400 ? 0.6 : 0.3);
  }

  /** @returns {Body | undefined} */
  get selectedBody() {
    return this.frame?.watched.find((body) => body.id === this.selected);
  }

  /** @param {Packet} packet */
  receive(packet) {
    if (packet.type === "stage") this.#setStage(packet);
    else if (packet.type === "frame") this.#setFrame(packet);
    else if (packet.type === "path") this.#setPath(packet);
    else if (packet.type === "status") this.#setStatus(packet);
    else if (packet.type === "notice") this.#refused(packet.text);
    else if (packet.type === "file") this.emit("file", packet);
    else if (packet.type !== "chunk") this.emit(packet.type, packet.text);
  }

  /** After any change to the selection, the reference or the look. */
  chose() {
    const { selected, reference, look } = this;
    const watch = {
      type: "watch",
      selected,
      reference: reference.ids,
      trail: this.trailSeconds,
      speeds: look.colour === "speed",
    };
    if (JSON.stringify(watch) !== this.#watching) this.send(watch);
    this.#watching = JSON.stringify(watch);
    for (const crowd of [this.bodies, this.twin])
      crowd?.watch([...reference.ids, ...(selected === null ? [] : [selected])]);
    this.stale = true;
    this.emit("choice");
  }

  /** @param {number | null} id */
  select(id) {
    if (id !== this.selected) this.path = null;
    this.selected = id;
    this.chose();
  }

  /** @param {number} id */
  follow(id) {
    const { bodies, camera } = this;
    const here = bodies.place(bodies.rowOf(id));
    const others = bodies.cast.ids.length > FEW ? [] : [...bodies.cast.ids].map((other) => bodies.rowOf(other));
    const distances = others.map((row) => norm(minus(bodies.place(row), here))).filter((distance) => distance > 0);
    const framed = camera.automatic && others.length > 0;
    this.refer(new Reference([id]));
    // It goes closer for a moon that would otherwise be lost in its planet.
    const nearest = Math.min(...distances);
    if (nearest < camera.half / 30) camera.glideTo(ZERO, 2 * nearest);
    else if (framed) this.reframe();
    else camera.glideTo(ZERO, camera.half);
  }

  /**
   * @param {number[]} ids A pair, of which the second is selected.
   * @param {Vector} speed The first's, for frames that lack it.
   */
  turnWith(ids, speed) {
    const [places, speeds] = this.motionOf(ids);
    if (!this.bodies.velocities) speeds[0] = speed;
    const masses = ids.map((id) => Math.abs(this.bodies.cast.looks[4 * this.bodies.rowOf(id) + 1]));
    this.refer(Reference.ofPair(ids, masses, places, speeds));
    this.reframe();
  }

  /** @param {Reference} reference */
  refer(reference) {
    const target = inSpace(this.basis, this.camera.target);
    this.reference = reference;
    this.basis = reference.basis(this.motionOf(reference.ids)[0]);
    this.camera.hold();
    this.camera.target = seenFrom(this.basis, target);
    for (const crowd of [this.bodies, this.twin]) if (crowd) crowd.trails.reference = reference;
    if (!this.aiming) this.path = null;
    this.chose();
  }

  reframe() {
    this.camera.automatic = true;
    this.#frameAction(Infinity);
    this.chose();
  }

  /**
   * @param {number[]} ids
   * @returns {[Vector[], Vector[]]} Their places and speeds.
   */
  motionOf(ids) {
    const { bodies, frame, stage } = this;
    /** @param {number} id */
    const speed = (id) => {
      const body = frame?.watched.find((body) => body.id === id);
      if (body && stage) return scaled(vectorAt(body.velocity, 0), stage.pace / stage.length);
      return bodies.velocities ? vectorAt(bodies.velocities, 3 * bodies.rowOf(id)) : ZERO;
    };
    return [ids.map((id) => bodies.place(bodies.rowOf(id))), ids.map(speed)];
  }

  /** @param {Stage} stage */
  #setStage(stage) {
    const { width, height } = this.camera;
    const camera = Object.assign(new Camera(), { width, height, flat: stage.dim === 2, pitch: stage.level ? 0 : TILT });
    Object.assign(this, { stage, camera, frame: null, status: null, twin: null, selected: null, path: null });
    Object.assign(this, { bodies: new Crowd(), reference: new Reference(), basis: FIXED });
    this.#watching = "";
    this.emit("stage");
    this.chose();
  }

  /** @param {string} text */
  #refused(text) {
    this.#awaited = 0;
    for (const topic of /** @type {const} */ (["notice", "status", "choice"])) this.emit(topic, text);
  }

  /** @param {Status} status */
  #setStatus(status) {
    this.status = status;
    if (!status.twin) this.twin = null;
    this.emit("status");
  }

  /** @param {Frame} frame */
  #setFrame(frame) {
    const [before, now] = [this.frame, performance.now()];
    const leapt = frame.jumps !== before?.jumps;
    this.frame = frame;
    if (!frame.twin) this.twin = null;
    else if (!this.twin) {
      this.twin = new Crowd();
      this.twin.trails.reference = this.reference;
    }
    const seconds = this.trailSeconds;
    this.#update(this.bodies, frame.bodies, leapt);
    if (this.twin && frame.twin) this.#update(this.twin, frame.twin, leapt);
    if (leapt && !this.aiming) this.path = null;
    if (this.reference.ids.some((id) => this.bodies.rowOf(id) < 0)) {
      this.refer(new Reference());
      this.camera.automatic = true;
      this.emit("notice", "The body that the view moved with has gone.");
    }
    if (this.selected !== null && this.bodies.rowOf(this.selected) < 0) this.select(null);
    if (seconds !== this.trailSeconds) this.chose();
    this.basis = this.reference.basis(this.motionOf(this.reference.ids)[0]);
    this.#frameAction(leapt ? Infinity : frame.playing ? Math.min((now - this.#framedAt) / 1000, 0.5) : 0);
    if (!before) this.camera.ease(Infinity);
    this.#framedAt = now;
    this.waitingSince = frame.seeking || (frame.playing && this.bodies.cast.count) ? now : null;
    this.stale = true;
    this.emit("frame");
  }

  /**
   * @param {Crowd} crowd
   * @param {Frame["bodies"]} layer
   * @param {boolean} leapt
   */
  #update(crowd, layer, leapt) {
    if (leapt) crowd.trails.clear();
    crowd.trails.span = this.trailSeconds;
    crowd.update(layer, this.frame?.clock ?? 0, this.trailSeconds > 0);
  }

  /** @param {number} seconds */
  #frameAction(seconds) {
    const { camera, frame, stage, reference } = this;
    if (!(frame && stage)) return;
    let [centre, radius] = [vectorAt(frame.focus, 0), frame.focus[3]];
    if (stage.walls) {
      const half = scaled(minus(stage.walls[1], stage.walls[0]), 0.5);
      const shorter = Math.min(camera.width, camera.height);
      centre = minus(stage.walls[1], half);
      radius = camera.flat
        ? 0.9 * Math.max((half[0] * shorter) / camera.width, (half[1] * shorter) / camera.height)
        : norm(half);
    }
    centre = seenFrom(this.basis, centre);
    // A crowd does not swing out and back, so its past counts for less.
    const passed = this.bodies.cast.count > FEW ? 4 * seconds : seconds;
    if (reference.ids.length) camera.frame(ZERO, radius + norm(centre), passed);
    else camera.frame(centre, radius, passed);
  }

  /** @param {Path} path */
  #setPath({ id, aimed, exact, traces }) {
    if (id === null || (aimed ? !this.aiming : this.aiming || id !== this.selected)) return;
    const trails = this.path?.trails ?? new Trails();
    trails.clear();
    trails.span = PATH_SECONDS;
    trails.reference = this.reference;
    for (const trace of traces) trails.addTrace(trace);
    const changed = exact !== this.path?.exact;
    this.path = { id, aimed, exact, trails };
    this.stale = true;
    if (changed) this.emit("choice");
  }
}
