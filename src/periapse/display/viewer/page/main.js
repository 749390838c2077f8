/** @import { Packet } from "./types.js" */
import { embeddedLink, socketLink } from "./data/links.js";
import { Live } from "./data/live.js";
import { Replay } from "./data/replay.js";
import { Painter } from "./gl/painter.js";
import { Theatre } from "./scene/theatre.js";
import { element } from "./ui/dom.js";
import { mountGallery } from "./ui/gallery.js";
import { mountGestures } from "./ui/gestures.js";
import { mountInspector } from "./ui/inspector.js";
import { mountKeys } from "./ui/keys.js";
import { mountLabels } from "./ui/labels.js";
import { mountLook } from "./ui/look.js";
import { mountMeasures } from "./ui/measures.js";
import { mountNotices } from "./ui/notices.js";
import { mountPanel } from "./ui/panel.js";
import { mountPhysics } from "./ui/physics.js";
import { mountSaving } from "./ui/saving.js";
import { mountScales } from "./ui/scales.js";
import { mountTools } from "./ui/tools.js";
import { mountTransport } from "./ui/transport.js";

const theatre = new Theatre();
const canvas = element("sky", HTMLCanvasElement);
const hasFailed = mountNotices(theatre);
addEventListener("error", (event) => theatre.emit("failure", event.error?.message ?? event.message));
canvas.addEventListener("webglcontextlost", () => theatre.emit("failure", "The graphics were reset. Reload to go on."));

const painter = new Painter(canvas, theatre);
for (const mount of [mountPanel, mountTransport, mountInspector, mountPhysics, mountLook, mountMeasures])
  mount(theatre);
for (const mount of [mountLabels, mountScales, mountGallery, mountSaving, mountKeys]) mount(theatre);
mountGestures(theatre, canvas, mountTools(theatre));

new ResizeObserver(() => {
  Object.assign(theatre.camera, { width: canvas.clientWidth || 1, height: canvas.clientHeight || 1 });
  if (theatre.camera.automatic && theatre.stage?.walls) theatre.reframe();
  theatre.stale = true;
}).observe(canvas);

/** @param {Packet} packet */
function receive(packet) {
  const { source } = theatre;
  if (packet.type === "frame" && source instanceof Live) source.gotFrame();
  if (packet.type === "chunk" && source instanceof Replay) source.shelf.put(packet);
  if (packet.type === "stage") {
    theatre.source = packet.reel ? new Replay(packet, packet.reel, link, receive) : (source ?? new Live(link));
  }
  theatre.receive(packet);
  if (packet.type === "stage" && packet.reel) {
    theatre.receive({ ...packet.reel, type: "status", settings: null, twin: false, canUndo: false, heard: 0 });
  }
}

const blocks = [...document.querySelectorAll("[data-packet]")];
const link = blocks.length ? embeddedLink(blocks, receive) : socketLink(receive);

let then = performance.now();
/** @param {number} now */
function tick(now) {
  const seconds = Math.min(Math.max(now - then, 0) / 1000, 0.5);
  then = now;
  if (!hasFailed()) theatre.source?.tick(seconds);
  if ((theatre.camera.ease(seconds) || theatre.stale) && theatre.frame) {
    theatre.stale = false;
    theatre.range.update(theatre.bodies, theatre.look.colour);
    painter.draw();
    theatre.emit("draw");
  }
  requestAnimationFrame(tick);
}
requestAnimationFrame(tick);
