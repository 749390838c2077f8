/** @import { Theatre } from "../scene/theatre.js" */
import { button, element, make, part } from "./dom.js";

/**
 * The scenes, and an empty canvas.
 * @param {Theatre} theatre
 */
export function mountGallery(theatre) {
  const dialog = element("gallery", HTMLDialogElement);

  /** @type {(scene: string | null, title: string, summary: string) => HTMLElement} */
  function card(scene, title, summary) {
    const data = [...document.querySelectorAll("[data-picture]")].find(
      (block) => block.getAttribute("data-picture") === scene,
    );
    const picture = data
      ? make("img", { src: `data:image/webp;base64,${data.textContent}`, alt: "" })
      : make("i", {}, "+");
    const onclick = () => {
      theatre.send({ type: "open", scene });
      dialog.close();
    };
    return make("button", { onclick }, picture, make("b", {}, title), make("span", {}, summary));
  }

  button("scenes").onclick = () => dialog.showModal();
  theatre.on("stage", () => {
    const offer = theatre.stage?.live;
    if (!offer) return;
    if (!part("cards").children.length) {
      const canvas = card(null, "Empty canvas", "Start from nothing. Throw a star, then spray a disc around it.");
      part("cards").append(canvas, ...offer.scenes.map(([name, summary]) => card(name, name, summary)));
    }
    if (offer.gallery) dialog.showModal();
  });
}
