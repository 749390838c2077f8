// The two ways that packets reach the page.

/** @import { Message, Packet } from "../types.js" */
import { unpack } from "./packet.js";

/** @typedef {(message: Message) => void} Link */

/**
 * @param {(packet: Packet) => void} receive
 * @returns {Link}
 */
export function socketLink(receive) {
  const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = (event) => receive(unpack(event.data));
  socket.onclose = ({ code, reason }) => {
    const dropped = reason && code !== 1012;
    receive({ type: "failure", text: dropped ? `${reason} Reload to go on here.` : "The server has stopped." });
  };
  return (message) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
}

/**
 * A page that stands alone holds its stage and then its chunks, and decodes each when it is wanted.
 * @param {Element[]} blocks
 * @param {(packet: Packet) => void} receive
 * @returns {Link}
 */
export function embeddedLink(blocks, receive) {
  /** @param {number} index */
  function deliver(index) {
    const text = atob(blocks[index].textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
    receive(unpack(bytes.buffer));
  }
  queueMicrotask(() => deliver(0));
  return (message) => deliver(message.index + 1);
}
