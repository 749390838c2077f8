/** @import { Theatre } from "../scene/theatre.js" */
import { button, part, show, write } from "./dom.js";

const PATIENCE = 1200;

/**
 * Passing remarks, a run's error, and the end of the page.
 * @param {Theatre} theatre
 * @returns {() => boolean} Whether the page has failed.
 */
export function mountNotices(theatre) {
  const [notice, alert, busy] = [part("notice"), part("alert"), part("busy")];
  let timer = 0;
  let failed = false;

  theatre.on("notice", (/** @type {string} */ text) => {
    write(notice, text);
    show(notice, text);
    clearTimeout(timer);
    timer = setTimeout(() => show(notice, false), 2500 + 60 * text.length);
  });
  notice.onclick = () => show(notice, false);

  /** @type {(title: string, text: string | null | undefined) => void} */
  const alarm = (title, text) => {
    write(part("alert-title"), title);
    write(part("alert-text"), text ?? "");
    show(alert, text);
  };
  theatre.on("failure", (/** @type {string} */ text) => {
    if (!failed) alarm("The viewer cannot go on", text);
    failed = true;
    show(button("alert-close"), false);
    document.body.classList.add("failed");
  });
  /** @type {string | null | undefined} */
  let shown = null;
  theatre.on("status", () => {
    if (!failed && theatre.status?.error !== shown) alarm("The run stopped", theatre.status?.error);
    shown = theatre.status?.error;
  });
  button("alert-close").onclick = () => show(alert, false);
  button("play").addEventListener("click", () => {
    shown = null;
  });

  const lookAtTheWait = () => {
    const { waitingSince, stage } = theatre;
    const waits = waitingSince !== null && performance.now() - waitingSince > PATIENCE && !document.hidden;
    write(busy, stage?.reel ? "Loading…" : "Working… What is used for the first time must be compiled.");
    show(busy, waits && !failed);
  };
  setInterval(lookAtTheWait, 400);
  theatre.on("frame", lookAtTheWait);
  return () => failed;
}
