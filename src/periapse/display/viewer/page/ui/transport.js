/** @import { Theatre } from "../scene/theatre.js" */
import { button, element, input, make, part, press, write } from "./dom.js";
import { counted, short, timeAt, unit } from "./numbers.js";

const POWERS = [-8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8];

/**
 * Play, step, speed, restart, the timeline, and the clock.
 * @param {Theatre} theatre
 */
export function mountTransport(theatre) {
  const [play, timeline, speed] = [button("play"), input("timeline"), element("speed", HTMLSelectElement)];
  const [clock, census, rate] = [part("clock"), part("census"), part("rate")];
  /** @type {{first: number, last: number, playing: boolean} | null} As they were when the thumb was taken. */
  let held = null;

  speed.append(
    ...POWERS.map((power) =>
      make("option", { value: `${2 ** power}` }, power < 0 ? `1/${2 ** -power}×` : `${2 ** power}×`),
    ),
    make("option", { value: "null" }, "Max"),
  );
  speed.value = "1";
  speed.onchange = () => theatre.send({ type: "speed", factor: JSON.parse(speed.value) });
  play.onclick = () => theatre.send({ type: "play", on: !theatre.frame?.playing });
  for (const type of ["step", "restart", "undo"]) button(type).onclick = () => theatre.send({ type });

  button("restart").addEventListener("click", () => {
    if (theatre.status?.canUndo) theatre.emit("notice", "Undo brings back the run as it was.");
  });

  timeline.oninput = () => {
    if (!theatre.frame) return;
    if (!held) theatre.send({ type: "play", on: false });
    held ??= theatre.frame;
    timeline.style.setProperty("--share", timeline.value);
    theatre.send({ type: "seek", clock: held.first + timeline.valueAsNumber * (held.last - held.first) });
  };
  const letGo = () => {
    // A live run stays paused, so that the moment that was sought can be looked at.
    if (held?.playing && theatre.stage?.reel && timeline.valueAsNumber < 1) theatre.send({ type: "play", on: true });
    held = null;
  };
  for (const name of ["change", "pointerup", "pointercancel", "blur"]) timeline.addEventListener(name, letGo);

  /** @type {number | null} */
  let factor = 1;
  theatre.on("frame", () => {
    const { frame, stage, bodies } = theatre;
    if (!(frame && stage)) return;
    press(play, frame.playing);
    if (frame.factor !== factor) speed.value = `${frame.factor}`;
    factor = frame.factor;
    if (!(held || frame.seeking)) {
      timeline.value = `${(frame.clock - frame.first) / (frame.last - frame.first) || 0}`;
      timeline.style.setProperty("--share", timeline.value);
    }
    write(clock, `t = ${timeAt(stage, frame.clock, frame.factor ?? 1)}${unit(stage, "time")}`);
    const { count, ids } = bodies.cast;
    write(
      census,
      `${counted(count)} ${count === 1 ? "body" : "bodies"}${ids.length < count ? `, ${counted(ids.length)} drawn` : ""}`,
    );
    const lags = frame.reached && frame.reached[0] < 0.85 * (frame.factor ?? Infinity);
    write(
      rate,
      frame.seeking
        ? "seeking…"
        : lags && frame.reached
          ? `${short(frame.reached[0], 2)}×, ${counted(frame.reached[1])} steps/s`
          : "",
    );
  });
  theatre.on("status", () => {
    button("undo").disabled = !theatre.status?.canUndo;
  });
}
