/** @import { Theatre } from "../scene/theatre.js" */
import { choices, element, fill, input, make, part, show, write } from "./dom.js";
import { short, typedNumber } from "./numbers.js";

const PACED = ["auto", "gauss", "wisdom-holman"];

/**
 * The rules of a live run.
 * @param {Theatre} theatre
 */
export function mountPhysics(theatre) {
  const [G, softening, dt, restitution, twin] = ["G", "softening", "dt", "restitution", "twin"].map(input);
  const method = element("method", HTMLSelectElement);
  let sliding = false;
  /** @param {object} fields */
  const set = (fields) => theatre.change({ type: "set", ...fields });

  for (const field of [G, softening, dt]) {
    field.onchange = () => {
      const automatic = field === dt && !field.value.trim();
      const value = automatic ? null : typedNumber(theatre, field);
      field.blur();
      if (value !== null || automatic) set({ [field.id]: value, ...(field === dt && { method: method.value }) });
      else refresh();
    };
  }
  method.onchange = () => {
    // One fixed step serves another method as well, but would only hold back one that picks its own.
    const fixed = ![method.value, theatre.status?.settings?.method].some((name) => PACED.includes(name ?? ""));
    set({ method: method.value, dt: fixed ? theatre.status?.settings?.dt : null });
  };
  restitution.oninput = () => {
    sliding = true;
    write(part("restitution-value"), restitution.valueAsNumber.toFixed(2));
  };
  restitution.onchange = () => {
    sliding = false;
    set({ restitution: restitution.valueAsNumber });
  };
  twin.onchange = () => theatre.change({ type: "twin", on: twin.checked });
  const setCollisions = choices("collisions", (collisions) => set({ collisions }));

  function refresh() {
    const { settings, report } = theatre.status ?? {};
    if (!(settings && theatre.heard)) return;
    fill(G, short(settings.G, 10));
    fill(softening, short(settings.softening, 6));
    fill(dt, settings.dt ? short(settings.dt, 10) : "");
    dt.placeholder = report?.dt ? `auto: ${short(report.dt, 2)}` : "auto";
    if (method.value !== settings.method) method.value = settings.method;
    setCollisions(settings.collisions);
    show(part("restitution-row"), settings.restitution !== null);
    if (!sliding) {
      restitution.value = `${settings.restitution ?? 1}`;
      write(part("restitution-value"), restitution.valueAsNumber.toFixed(2));
    }
    twin.checked = theatre.status?.twin ?? false;
  }
  theatre.on("status", refresh);
  theatre.on("stage", () =>
    method.replaceChildren(...(theatre.stage?.live?.methods ?? []).map((name) => make("option", {}, name))),
  );
}
