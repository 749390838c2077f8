/** @import { Theatre } from "../scene/theatre.js" */
import { HALO } from "../scene/crowd.js";
import { element, part } from "./dom.js";

/** The control that each key presses. */
const CONTROLS = new Map(
  Object.entries({
    " ": "play",
    ".": "step",
    r: "restart",
    z: "undo",
    f: "reframe",
    t: "twin",
    l: "follow",
    g: "scenes",
    v: "record",
    p: "panel-switch",
    "?": "help-switch",
    1: "tool-look",
    2: "tool-throw",
    3: "tool-spray",
    delete: "delete",
    backspace: "delete",
  }),
);
const ARROWS = new Map(Object.entries({ arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] }));

/** @param {Theatre} theatre */
export function mountKeys(theatre) {
  /** @param {number} by */
  function changeSpeed(by) {
    const speed = element("speed", HTMLSelectElement);
    speed.selectedIndex = Math.min(Math.max(speed.selectedIndex + by, 0), speed.length - 1);
    speed.dispatchEvent(new Event("change"));
  }

  function selectNext() {
    const { bodies, selected } = theatre;
    const { ids, looks } = bodies.cast;
    const first = selected === null ? 0 : bodies.rowOf(selected) + 1;
    for (let k = first; k < first + ids.length; k++) {
      const row = k % ids.length;
      if (looks[4 * row] >= 0 && looks[4 * row + 3] !== HALO) return theatre.select(ids[row]);
    }
  }

  /** @type {(key: string, shifted: boolean) => boolean} */
  function act(key, shifted) {
    const { camera } = theatre;
    const [control, arrow] = [CONTROLS.get(key), ARROWS.get(key)];
    if (control) {
      if (theatre.stage?.live || !part(control).closest(".live")) part(control).click();
    } else if (arrow && (camera.flat || shifted)) camera.pan(-40 * arrow[0], -40 * arrow[1]);
    else if (arrow) camera.rotate(-0.08 * arrow[0], -0.08 * arrow[1]);
    else if (key === "q" || key === "e") camera.rotate(key === "q" ? -0.08 : 0.08, 0);
    else if (key === "+" || key === "=" || key === "-") camera.magnify(key === "-" ? 0.8 : 1.25);
    else if (key === "[" || key === "]") changeSpeed(key === "[" ? -1 : 1);
    else if (key === "n") selectNext();
    else if (key === "escape") theatre.select(null);
    else return false;
    return true;
  }

  let untyped = "";
  addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLInputElement) untyped = target.value;
  });
  addEventListener("keydown", (event) => {
    const [key, target] = [event.key.toLowerCase(), /** @type {Element} */ (event.target)];
    const typing = target.matches("input[type=text]:not([readonly])") || document.querySelector("dialog[open]");
    const itsOwn =
      (ARROWS.has(key) && target.matches("input, select")) ||
      (key === " " && target.matches(":focus-visible:not(select, [type=range])"));
    if (key === "escape" && target instanceof HTMLInputElement && target.type === "text") {
      target.value = untyped;
      target.blur();
      return;
    }
    // Holding a key must not restart or delete again and again, and Shift with undo means redo elsewhere.
    if ((event.repeat && CONTROLS.has(key) && key !== ".") || (key === "z" && event.shiftKey)) return;
    if (typing || itsOwn || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
    if (!act(key, event.shiftKey)) return;
    event.preventDefault();
    theatre.stale = true;
  });
  // After a click the keys belong to the view again, and Space does not press that control a second time.
  addEventListener("click", ({ detail }) => {
    const focused = document.activeElement;
    if (
      detail &&
      focused instanceof HTMLElement &&
      !focused.matches("[type=text], select") &&
      !focused.closest("dialog")
    )
      focused.blur();
  });
}
