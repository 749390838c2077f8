/** @import { Theatre } from "../scene/theatre.js" */
import { button, choices, input, part, press, show } from "./dom.js";

/**
 * How things are drawn, and framing.
 * @param {Theatre} theatre
 */
export function mountLook(theatre) {
  const { look } = theatre;
  const [trails, reframe] = [input("trails"), button("reframe")];
  choices("colour", (colour) => {
    look.colour = colour;
    theatre.chose();
  })(look.colour);
  trails.value = "0";
  trails.oninput = () => {
    look.trails = trails.value === trails.min ? 0 : 2 ** trails.valueAsNumber;
    theatre.chose();
  };
  for (const name of /** @type {const} */ (["labels", "grid", "halo"])) {
    const box = input(`show-${name}`);
    box.checked = look[name];
    box.onchange = () => {
      look[name] = box.checked;
      theatre.chose();
    };
  }
  reframe.onclick = () => theatre.reframe();
  theatre.on("draw", () => {
    press(reframe, theatre.camera.automatic);
    show(part("halo-row"), theatre.bodies.halo);
  });
}
