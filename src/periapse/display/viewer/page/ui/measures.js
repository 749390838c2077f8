/** @import { Theatre } from "../scene/theatre.js" */
import { floorIndex } from "../data/curve.js";
import { drawChart } from "./chart.js";
import { element, make, part, show, write } from "./dom.js";
import { called, counted, short, timeAt, unit } from "./numbers.js";

const EVERY = 250;
const MOST_LINES = 40;
const MOST_BOUNCES = 6;

/**
 * The charts, the warnings and the event log.
 * @param {Theatre} theatre
 */
export function mountMeasures(theatre) {
  let stale = false;
  let listed = "";
  const touch = () => {
    stale = true;
  };
  theatre.on("frame", touch);
  theatre.on("status", touch);
  new ResizeObserver(touch).observe(part("measures"));

  /** @type {(name: string, values: Float64Array | undefined, colour: string, floor?: number) => void} */
  function chart(name, values, colour, floor) {
    const { frame, status } = theatre;
    if (!(frame && status && values)) return;
    const { clocks } = status.series;
    const span = { first: Math.min(clocks[0], frame.first), last: frame.last, now: frame.clock };
    drawChart(element(`${name}-chart`, HTMLCanvasElement), clocks, values, {
      colour,
      logarithmic: name !== "count",
      floor,
      ...span,
    });
  }

  function writeLog() {
    const { frame, status, stage } = theatre;
    if (!(frame && status && stage)) return;
    let bounces = 0;
    const past = status.log.filter(({ clock }) => clock <= frame.clock).reverse();
    const lines = past.filter(({ kind }) => kind !== "collision" || bounces++ < MOST_BOUNCES).slice(0, MOST_LINES);
    if (JSON.stringify(lines) === listed) return;
    listed = JSON.stringify(lines);
    part("log").replaceChildren(
      ...lines.map(({ clock, kind, bodies }) =>
        make(
          "li",
          {},
          make("time", {}, timeAt(stage, clock)),
          make("b", {}, kind),
          make("span", {}, bodies.map(called).join(", ")),
        ),
      ),
    );
  }

  function refresh() {
    const { frame, status, stage, bodies } = theatre;
    if (!(stale && frame && status && stage)) return;
    stale = false;
    const { report, series } = status;
    const warnings = report?.warnings.join("\n\n") ?? "";
    write(part("warnings"), warnings);
    show(part("warnings"), warnings);
    part("panel-switch").classList.toggle("warns", Boolean(warnings));
    if (part("panel").hidden) return;

    const present = floorIndex(series.clocks, frame.clock);
    const energy = stage.live ? report?.energy : series.energy[present];
    write(part("energy-name"), stage.live ? "Energy error" : "Energy change");
    write(part("energy-value"), Number.isFinite(energy) ? short(energy ?? 0, 2) : "none");
    part("energy-value").title = report?.whyNoEnergy ?? "";
    write(part("count-value"), counted(bodies.cast.count));
    const gap = series.gap?.[present] ?? Number.NaN;
    show(part("gap"), status.twin);
    write(part("gap-value"), Number.isFinite(gap) ? short(gap, 2) + unit(stage, "length") : "");
    chart("energy", series.energy, "#5ab8ff");
    chart("count", series.count, "#5fe3a8");
    chart("gap", series.gap, "#ff9d4d", -300);
    const verdict =
      stage.reel && report?.energy != null ? `; the run's energy error is ${short(report.energy, 2)}` : "";
    write(part("how"), report ? `${report.method}, ${report.gravity} gravity${verdict}` : "");
    const counts = report?.counts.map(([kind, count]) => `${kind} ×${counted(count)}`).join(" · ");
    write(part("counts"), counts ? counts + (stage.reel ? " in all" : "") : "None yet.");
    writeLog();
  }
  setInterval(refresh, EVERY);
}
