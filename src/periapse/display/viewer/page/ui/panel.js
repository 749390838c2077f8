/** @import { Theatre } from "../scene/theatre.js" */
import { button, element, part, press, write } from "./dom.js";

/** @param {boolean} open */
export function openPanel(open) {
  part("panel").hidden = !open;
  press(button("panel-switch"), open);
}

/**
 * The title, the side panel, and what only a live page has.
 * @param {Theatre} theatre
 */
export function mountPanel(theatre) {
  openPanel(innerWidth >= 900);
  button("panel-switch").onclick = () => openPanel(Boolean(part("panel").hidden));
  button("help-switch").onclick = () => element("help", HTMLDialogElement).showModal();
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  }
  theatre.on("stage", () => {
    const { title, live, reel, dim } = theatre.stage ?? {};
    write(part("title"), title || "periapse");
    document.title = title ? `${title} · periapse` : "periapse";
    Object.assign(document.body.dataset, { mode: live ? "live" : "replay", dim });
    button("scenes").disabled = !live;
    if (reel?.note) theatre.emit("notice", reel.note);
  });
}
