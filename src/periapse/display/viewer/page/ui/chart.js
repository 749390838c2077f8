import { counted } from "./numbers.js";

const LEFT = 40;
const PAD = 7;
/** Below rounding. An error of 0 is drawn here. */
const FLOOR = -17;

/**
 * One quantity against the clock, with a mark at the present.
 * @param {HTMLCanvasElement} canvas
 * @param {Float64Array} clocks
 * @param {Float64Array} values NaN where there is none.
 * @param {{colour: string, logarithmic: boolean, first: number, last: number, now: number, floor?: number}} style
 */
export function drawChart(canvas, clocks, values, { colour, logarithmic, first, last, now, floor = FLOOR }) {
  const pen = canvas.getContext("2d");
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!(pen && width)) return;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  const levels = [...values].map((value) => (logarithmic ? Math.max(Math.log10(value), floor) : value));
  const known = levels.filter(
    (level, k) => Number.isFinite(level) && (values[k] || !logarithmic || values.every((value) => !value)),
  );
  if (!known.length) return;
  const top = Math.max(Math.ceil(Math.max(...known)), logarithmic ? floor + 2 : 1);
  const least = Math.floor(Math.min(...known));
  const bottom = logarithmic ? Math.min(least, top - 2) : least < top ? least : 0;
  /** @param {number} clock */
  const across = (clock) => LEFT + (width - LEFT - 4) * Math.min(Math.max((clock - first) / (last - first) || 0, 0), 1);
  /** @param {number} level */
  const down = (level) => PAD + ((height - 2 * PAD) * (top - Math.max(level, bottom))) / (top - bottom || 1);

  Object.assign(pen, {
    font: `10px ${getComputedStyle(canvas).fontFamily}`,
    textAlign: "right",
    textBaseline: "middle",
  });
  for (const level of [top, bottom]) {
    pen.fillStyle = "#8792ad";
    pen.fillText(logarithmic ? `1e${level}` : counted(level), LEFT - 6, down(level), LEFT - 6);
    pen.fillStyle = "#ffffff14";
    pen.fillRect(LEFT, down(level), width - LEFT, 1);
  }
  const line = new Path2D();
  const drawn = [...clocks.keys()].filter((k) => Number.isFinite(levels[k]));
  for (const k of drawn) line.lineTo(across(clocks[k]), down(levels[k]));
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.5, lineJoin: "round", lineCap: "round" });
  pen.stroke(line);
  for (const k of [drawn[drawn.length - 1], drawn[0]]) line.lineTo(across(clocks[k]), down(bottom));
  pen.fillStyle = `${colour}1c`;
  pen.fill(line);
  pen.fillStyle = "#ffffff70";
  if (now < last) pen.fillRect(across(now), PAD, 1, height - 2 * PAD);
}
