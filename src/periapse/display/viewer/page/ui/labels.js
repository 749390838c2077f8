/** @import { Theatre } from "../scene/theatre.js" */
import { project } from "../scene/camera.js";
import { make, part, show } from "./dom.js";

const HEIGHT = 16;
const LETTER = 7;
const WIDEST = 160;

/**
 * Names beside their bodies, and a ring about the one that is selected.
 * @param {Theatre} theatre
 */
export function mountLabels(theatre) {
  const [layer, ring] = [part("labels"), part("ring")];
  let named = "";

  theatre.on("draw", () => {
    const { bodies, camera, basis, look, selected } = theatre;
    const { labels, looks } = bodies.cast;
    const lens = camera.lens(basis);
    if (JSON.stringify(labels) !== named) layer.replaceChildren(...labels.map(([, name]) => make("span", {}, name)));
    named = JSON.stringify(labels);

    /** @param {number | null} id */
    function spot(id) {
      const row = id === null ? -1 : bodies.rowOf(id);
      const [x, y, zoom] = project(lens, bodies.place(row));
      const radius = Math.max(looks[4 * row] * zoom, 5);
      const seen =
        zoom > 0 &&
        Math.abs(2 * x - lens.width) < lens.width + 2 * radius &&
        Math.abs(2 * y - lens.height) < lens.height + 2 * radius;
      return seen ? { x, y, radius } : null;
    }

    /** @type {number[][]} */
    const taken = [];
    for (const [k, [id, name]] of labels.entries()) {
      const [label, at] = [/** @type {HTMLElement} */ (layer.children[k]), look.labels && spot(id)];
      if (!at) {
        show(label, false);
        continue;
      }
      const away = 0.71 * at.radius + (id === selected ? 9 : 5);
      const [left, top, width] = [at.x + away, at.y - away - HEIGHT + 4, Math.min(LETTER * name.length, WIDEST)];
      // The heavier bodies come first, and keep their place.
      const free = taken.every(([x, y, other]) => left > x + other || x > left + width || Math.abs(top - y) > HEIGHT);
      show(label, free);
      if (free) taken.push([left, top, width]);
      label.style.transform = `translate(${left.toFixed(1)}px, ${top.toFixed(1)}px)`;
    }

    const at = spot(selected);
    show(ring, at && at.radius < 2000);
    if (!at) return;
    const radius = at.radius + 6;
    Object.assign(ring.style, {
      width: `${2 * radius}px`,
      transform: `translate(${at.x - radius}px, ${at.y - radius}px)`,
    });
  });
}
