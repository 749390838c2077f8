/** @import { Theatre } from "../scene/theatre.js" */
/** @import { Vector } from "../types.js" */
import { project } from "../scene/camera.js";
import { FIXED, inSpace } from "../scene/reference.js";
import { minus, outOf, plus, scaled, ZERO } from "../scene/vectors.js";
import { button, element, input, make, part, press, show, write } from "./dom.js";
import { short, typedNumber, unit } from "./numbers.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{radius: number, density: number}} Kind */
/** @typedef {{move: (to: Point) => void, end: () => void, cancel: () => void}} Stroke */

const TOOLS = ["look", "throw", "spray"];
/** At normal speed, a thrown body would reach the tip of its arrow in this many seconds. */
const ARROW_SECONDS = 0.6;
const BRUSH = 26;
const PUFF = { count: 8, milliseconds: 70 };

/**
 * Throwing and spraying.
 * @param {Theatre} theatre
 * @returns {(at: Point) => Stroke | null}
 */
export function mountTools(theatre) {
  const [radius, density] = [input("new-radius"), input("new-density")];
  const [arrow, ball] = [element("arrow", SVGLineElement), element("ball", SVGCircleElement)];
  let tool = "look";
  /** @type {Record<string, Kind>} What each tool adds. */
  const kinds = { throw: { radius: 1, density: 1 }, spray: { radius: 1, density: 1 } };
  /** @type {(() => void) | null} */
  let redraw = null;
  let framesSeen = 0;

  function refresh() {
    const { stage } = theatre;
    for (const name of TOOLS) press(button(`tool-${name}`), name === tool);
    document.body.dataset.tool = tool;
    show(part("recipe"), tool !== "look");
    show(part("orbiting-row"), tool === "spray");
    const kind = kinds[tool];
    if (!(kind && stage?.live)) return;
    [radius.value, density.value] = [short(kind.radius, 4), short(kind.density, 4)];
    const volume = stage.dim === 2 ? Math.PI * kind.radius ** 2 : (4 / 3) * Math.PI * kind.radius ** 3;
    write(part("new-mass"), `mass ${short(kind.density * volume, 2)}${unit(stage, "mass")}`);
    stage.live.presets.forEach((preset, k) => {
      press(part("presets").children[k], preset.radius === kind.radius && preset.density === kind.density);
    });
  }

  /** @param {string} name */
  function choose(name) {
    tool = name;
    refresh();
  }
  for (const name of TOOLS) button(`tool-${name}`).onclick = () => choose(name);
  for (const [key, field] of /** @type {const} */ ([
    ["radius", radius],
    ["density", density],
  ])) {
    field.onchange = () => {
      const value = typedNumber(theatre, field);
      if (value !== null && (value > 0 || (value === 0 && key === "density"))) kinds[tool][key] = value;
      else if (value !== null) theatre.emit("notice", `The ${key} is ${value}. Give a number above 0.`);
      field.blur();
      refresh();
    };
  }
  let opening = false;
  theatre.on("stage", () => {
    const presets = theatre.stage?.live?.presets ?? [];
    /** @param {Kind} preset */
    const adopt = (preset) => () => {
      kinds[tool] = { ...preset };
      refresh();
    };
    part("presets").replaceChildren(
      ...presets.map((preset) => make("button", { onclick: adopt(preset) }, preset.name)),
    );
    if (presets.length) Object.assign(kinds, { spray: { ...presets[0] }, throw: { ...presets[1] } });
    opening = true;
    choose("look");
  });
  theatre.on("frame", () => {
    const { stage, bodies } = theatre;
    if (opening && stage?.live && !bodies.cast.count) {
      kinds.throw = { ...stage.live.presets[2] };
      choose("throw");
    }
    show(part("invitation"), stage?.live && !bodies.cast.count);
    opening = false;
    framesSeen++;
  });
  theatre.on("draw", () => redraw?.());

  /**
   * @param {Vector} place In the view's coordinates, as is `speed`.
   * @param {Vector} speed
   * @param {Kind} kind
   */
  function newBody(place, speed, kind) {
    const { basis, reference } = theatre;
    const position = inSpace(basis, place);
    const velocity = plus(reference.carrying(...theatre.motionOf(reference.ids), position), outOf(basis.axes, speed));
    return { position, velocity, radius: kind.radius, density: kind.density };
  }

  /** @type {(at: Point, kind: Kind) => Stroke} */
  function beginThrow(at, kind) {
    const place = theatre.camera.pointAt(at.x, at.y);
    let tip = at;
    const body = () =>
      newBody(place, scaled(minus(theatre.camera.pointAt(tip.x, tip.y), place), 1 / ARROW_SECONDS), kind);
    redraw = () => {
      const [x, y, zoom] = project(theatre.camera.lens(FIXED), place);
      const r = Math.max(3, (zoom * kind.radius) / (theatre.stage?.length ?? 1));
      for (const [name, value] of Object.entries({ cx: x, cy: y, r })) ball.setAttribute(name, `${value}`);
      for (const [name, value] of Object.entries({ x1: x, y1: y, x2: tip.x, y2: tip.y }))
        arrow.setAttribute(name, `${value}`);
      arrow.style.opacity = Math.hypot(tip.x - x, tip.y - y) > 10 ? "1" : "0";
    };
    /** @param {boolean} aiming */
    const setAiming = (aiming) => {
      Object.assign(theatre, { aiming, path: null, stale: true });
      document.body.classList.toggle("aiming", aiming);
      theatre.send({ type: "aim", body: aiming ? body() : null });
      if (!aiming) redraw = null;
    };
    setAiming(true);
    return {
      move(to) {
        tip = to;
        theatre.send({ type: "aim", body: body() });
      },
      end() {
        const thrown = body();
        const { presets } = theatre.stage?.live ?? {};
        // After the first star, what one wants is a planet.
        if (presets && !theatre.bodies.cast.count && kinds.throw.radius === presets[2].radius)
          kinds.throw = { ...presets[1] };
        theatre.send({ type: "throw", body: thrown });
        setAiming(false);
        refresh();
      },
      cancel: () => setAiming(false),
    };
  }

  /** @type {(at: Point, kind: Kind) => Stroke} */
  function beginSpray(at, kind) {
    let [nozzle, continues, sentAt] = [at, false, -1];
    // Each puff waits for a frame, so that a slow engine gets no queue.
    const puff = () => {
      if (sentAt === framesSeen) return;
      const { camera } = theatre;
      const body = newBody(camera.pointAt(nozzle.x, nozzle.y), ZERO, kind);
      const orbiting = input("orbiting").checked;
      theatre.send({ type: "spray", body, count: PUFF.count, spread: BRUSH / camera.zoom, orbiting, continues });
      [continues, sentAt] = [true, framesSeen];
    };
    const timer = setInterval(puff, PUFF.milliseconds);
    return {
      move(to) {
        nozzle = to;
      },
      end() {
        clearInterval(timer);
        if (!continues) puff();
      },
      cancel: () => clearInterval(timer),
    };
  }

  return (at) => {
    if (tool === "look" || !theatre.frame) return null;
    theatre.camera.hold();
    return tool === "throw" ? beginThrow(at, { ...kinds.throw }) : beginSpray(at, { ...kinds.spray });
  };
}
