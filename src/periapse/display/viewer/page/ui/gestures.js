/** @import { Theatre } from "../scene/theatre.js" */
/** @import { Point, Stroke } from "./tools.js" */

/** Pixels. A press that moves less is a click. */
const SLOP = 6;
const RADIANS_A_PIXEL = 0.006;

/**
 * Mouse, pen and touch on the canvas.
 * @param {Theatre} theatre
 * @param {HTMLCanvasElement} canvas
 * @param {(at: Point) => Stroke | null} beginStroke With the tool that is chosen, unless that is for looking.
 */
export function mountGestures(theatre, canvas, beginStroke) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  /** @type {Stroke | null} */
  let stroke = null;
  /** @type {Point | null} Where a press began, for as long as it may be a click. */
  let click = null;
  let pans = false;

  /** @type {(event: MouseEvent) => Point} */
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  /** @type {(factor: number, at: Point) => void} */
  const magnify = (factor, { x, y }) => {
    // A body that is followed stays in the middle.
    if (theatre.reference.ids.length === 1) theatre.camera.magnify(factor);
    else theatre.camera.magnify(factor, x, y);
  };
  const cancel = () => {
    stroke?.cancel();
    stroke = click = null;
  };

  /** @type {(from: Point, to: Point, other: Point) => void} */
  function pinch(from, to, other) {
    const [before, after] = [from, to].map(({ x, y }) => ({
      span: Math.hypot(x - other.x, y - other.y) || 1,
      angle: Math.atan2(y - other.y, x - other.x),
    }));
    theatre.camera.pan((to.x - from.x) / 2, (to.y - from.y) / 2);
    magnify(after.span / before.span, { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 });
    if (!theatre.camera.flat) theatre.camera.rotate(after.angle - before.angle, 0);
  }

  canvas.onpointerdown = (event) => {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    cancel();
    pans = event.button !== 0 || event.shiftKey || pointers.size > 1;
    if (pans) return;
    stroke = beginStroke(pointOf(event));
    click = stroke ? null : pointOf(event);
  };

  canvas.onpointermove = (event) => {
    const [from, to, { camera }] = [pointers.get(event.pointerId), pointOf(event), theatre];
    if (!from || (click && Math.hypot(to.x - click.x, to.y - click.y) < SLOP)) return;
    click = null;
    pointers.set(event.pointerId, to);
    const other = [...pointers.values()].find((point) => point !== to);
    if (other) pinch(from, to, other);
    else if (stroke) stroke.move(to);
    else if (pans || camera.flat) camera.pan(to.x - from.x, to.y - from.y);
    else camera.rotate(RADIANS_A_PIXEL * (from.x - to.x), RADIANS_A_PIXEL * (from.y - to.y));
    theatre.stale = true;
  };

  canvas.onpointerup = (event) => {
    const { camera, basis, bodies, look } = theatre;
    stroke?.end();
    if (click)
      theatre.select(
        bodies.pick(camera.lens(basis), click.x, click.y, event.pointerType === "touch" ? 28 : 14, look.halo),
      );
    stroke = click = null;
    pointers.delete(event.pointerId);
  };
  canvas.onpointercancel = (event) => {
    cancel();
    pointers.delete(event.pointerId);
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  addEventListener("keydown", ({ key }) => key === "Escape" && cancel());
  theatre.on("stage", cancel);

  /** @param {WheelEvent} event */
  function wheel(event) {
    event.preventDefault();
    // A pinch on a touchpad comes as a small wheel with Ctrl.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    magnify(Math.exp(-0.002 * Math.min(Math.max(pixels, -300), 300)), pointOf(event));
    theatre.stale = true;
  }
  canvas.addEventListener("wheel", wheel, { passive: false });
}
