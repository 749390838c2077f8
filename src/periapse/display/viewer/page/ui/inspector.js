/** @import { Theatre } from "../scene/theatre.js" */
import { Reference } from "../scene/reference.js";
import { ZERO } from "../scene/vectors.js";
import { button, fill, input, part, press, show, write } from "./dom.js";
import { called, short, typedNumber, unit } from "./numbers.js";
import { openPanel } from "./panel.js";

const AXES = ["x", "y", "z"];

/**
 * The selected body's state, and what can be done with it.
 * @param {Theatre} theatre
 */
export function mountInspector(theatre) {
  const [section, name, pinned] = [part("body"), input("body-name"), input("body-pinned")];
  const [mass, radius] = [input("body-mass"), input("body-radius")];
  const vectors = {
    position: AXES.map((axis) => input(`body-${axis}`)),
    velocity: AXES.map((axis) => input(`body-v${axis}`)),
  };
  const [follow, turn] = [button("follow"), button("turn")];
  /** @type {number | null} The body in the fields, which a click elsewhere must not redirect an edit from. */
  let id = null;
  /** @type {number | null} The first of a pair that is being picked. */
  let partner = null;
  /** Frames of a crowd have the velocities of watched bodies alone. */
  let partnerSpeed = ZERO;

  /** @param {object} fields */
  const edit = (fields) => theatre.change({ type: "edit", id, ...fields });
  /** @type {(field: HTMLInputElement, fields: (value: number) => object) => void} */
  const onNumber = (field, fields) => {
    field.onchange = () => {
      const value = typedNumber(theatre, field);
      if (value !== null) edit(fields(value));
      field.blur();
      refresh();
    };
  };
  onNumber(mass, (value) => ({ mass: value }));
  onNumber(radius, (value) => ({ radius: value }));
  for (const [key, fields] of Object.entries(vectors)) {
    for (const field of fields)
      onNumber(field, (value) => ({ [key]: fields.map((other) => (other === field ? value : null)) }));
  }
  name.onchange = () => {
    edit({ name: name.value });
    name.blur();
  };
  pinned.onchange = () => edit({ pinned: pinned.checked });
  button("delete").onclick = () => theatre.selected !== null && theatre.send({ type: "delete", id: theatre.selected });
  button("deselect").onclick = () => theatre.select(null);
  button("release").onclick = () => {
    theatre.refer(new Reference());
    theatre.reframe();
  };
  follow.onclick = () => {
    if (follow.ariaPressed === "true") button("release").click();
    else if (theatre.selected !== null) theatre.follow(theatre.selected);
  };
  turn.onclick = () => {
    partner = partner === null ? theatre.selected : null;
    partnerSpeed = theatre.motionOf(partner === null ? [] : [partner])[1][0];
    theatre.emit("notice", partner === null ? "" : "Now pick the other body of the pair.");
    refresh();
  };

  /** @param {number} id */
  const nameOf = (id) => called(theatre.frame?.watched.find((body) => body.id === id)?.name ?? id);

  function refresh() {
    const { selectedBody: body, reference, stage, path } = theatre;
    const names = reference.ids.map(nameOf).join(" and ");
    write(part("reference"), reference.ids.length > 1 ? `Turning with ${names}` : `Following ${names}`);
    show(button("release"), reference.ids.length);
    if (body && section.hidden) openPanel(true);
    show(section, theatre.selected !== null && (body || !section.hidden));
    if (!(body && stage && theatre.heard)) return;
    id = body.id;
    const digits = stage.live ? 7 : 5;
    fill(name, body.name ?? "");
    name.placeholder = called(body.id);
    fill(mass, short(body.mass, digits));
    fill(radius, short(body.radius, digits));
    body.position.forEach((value, axis) => {
      fill(vectors.position[axis], short(value, 5));
      fill(vectors.velocity[axis], short(body.velocity[axis], 5));
    });
    pinned.checked = body.pinned;
    press(follow, reference.ids.length === 1 && reference.ids[0] === id);
    press(turn, partner !== null);
    show(part("rough"), path && !path.exact);
  }

  theatre.on("frame", () => {
    const { selectedBody: body, bodies } = theatre;
    if (partner !== null && body && body.id !== partner) {
      const pair = [partner, body.id];
      partner = null;
      theatre.emit("notice", "");
      if (bodies.rowOf(pair[0]) >= 0) theatre.turnWith(pair, partnerSpeed);
    }
    refresh();
  });
  theatre.on("choice", () => {
    if (theatre.selected === null && partner !== null) {
      partner = null;
      theatre.emit("notice", "");
    }
    refresh();
  });
  theatre.on("stage", () => {
    const { stage } = theatre;
    for (const field of [name, mass, radius, ...vectors.position, ...vectors.velocity]) field.readOnly = !stage?.live;
    for (const label of section.querySelectorAll("[data-unit]")) {
      write(label, unit(stage, /** @type {"length"} */ (label.getAttribute("data-unit"))));
    }
  });
}
