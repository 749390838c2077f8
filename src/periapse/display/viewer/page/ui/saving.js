/** @import { Theatre } from "../scene/theatre.js" */
/** @import { Download } from "../types.js" */
import { button, element, make, press } from "./dom.js";

const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm;codecs=vp9", "video/webm", "video/mp4"];
const LONGEST_VIDEO_MINUTES = 5;

/**
 * A video of the canvas, and the scenario as a file.
 * @param {Theatre} theatre
 */
export function mountSaving(theatre) {
  const record = button("record");
  /** @type {MediaRecorder | null} */
  let recorder = null;

  /** @type {(blob: Blob, suffix: string) => void} */
  function save(blob, suffix) {
    const stem = theatre.stage?.title.replace(/\.\w+$/, "").replace(/[^\p{L}\p{N}-]+/gu, "-") || "periapse";
    const href = URL.createObjectURL(blob);
    make("a", { href, download: `${stem}.${suffix}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  button("download").onclick = () => theatre.send({ type: "download" });
  theatre.on("file", (/** @type {Download} */ { content, note }) => {
    save(new Blob([content], { type: "application/toml" }), "toml");
    theatre.emit("notice", note || "Saved. Give that file to periapse run, or to periapse view.");
  });

  record.onclick = () => {
    if (recorder) return recorder.stop();
    const mimeType = VIDEO_TYPES.find((type) => window.MediaRecorder?.isTypeSupported(type));
    if (!mimeType) return theatre.emit("notice", "This browser cannot record video.");
    const stream = element("sky", HTMLCanvasElement).captureStream(60);
    /** @type {Blob[]} */
    const pieces = [];
    const limit = setTimeout(() => {
      theatre.emit("notice", `The video has reached its limit of ${LONGEST_VIDEO_MINUTES} minutes.`);
      recorder?.stop();
    }, LONGEST_VIDEO_MINUTES * 60_000);
    // A canvas that is not drawn on gives no frames, and a pause would be cut out.
    const redraw = setInterval(() => Object.assign(theatre, { stale: true }), 100);
    recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 12e6 });
    recorder.ondataavailable = ({ data }) => pieces.push(data);
    recorder.onstop = () => {
      clearTimeout(limit);
      clearInterval(redraw);
      for (const track of stream.getTracks()) track.stop();
      recorder = null;
      press(record, false);
      const video = new Blob(pieces, { type: mimeType });
      if (video.size) save(video, mimeType.includes("mp4") ? "mp4" : "webm");
      else theatre.emit("notice", "The recording was too short to hold a frame.");
    };
    recorder.start();
    press(record, true);
  };
}
