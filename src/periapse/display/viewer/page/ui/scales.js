/** @import { Theatre } from "../scene/theatre.js" */
import { RAMP } from "../gl/shared.js";
import { part, show, write } from "./dom.js";
import { short, unit } from "./numbers.js";

const LONGEST = 130;

/**
 * The scale bar, and the key to the colours.
 * @param {Theatre} theatre
 */
export function mountScales(theatre) {
  const [bar, text, legend, low, high] = ["scale-bar", "scale-text", "legend", "legend-low", "legend-high"].map(part);
  part("legend-ramp").style.background = `linear-gradient(to right, ${RAMP})`;

  theatre.on("draw", () => {
    const { stage, camera, look, range } = theatre;
    if (!stage) return;
    const most = (LONGEST / camera.zoom) * stage.length;
    const decade = 10 ** Math.floor(Math.log10(most));
    const length = decade * ([5, 2].find((step) => step * decade <= most) ?? 1);
    bar.style.width = `${((LONGEST * length) / most).toFixed(1)}px`;
    write(text, short(length) + (unit(stage, "length") || (short(length) === "1" ? " length unit" : " length units")));

    show(legend, look.colour !== "body");
    if (look.colour === "body") return;
    const factor = look.colour === "speed" ? Math.abs(stage.length / stage.pace) : stage.mass;
    write(low, `${look.colour} ${short(range.ends[0] * factor, 2)}`);
    write(high, short(range.ends[1] * factor, 2) + unit(stage, look.colour === "speed" ? "speed" : "mass"));
  });
}
