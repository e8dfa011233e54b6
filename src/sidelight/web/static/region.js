// Choosing a part of the query by pointer or keyboard. A region is [x, y, width, height] in the photo's own pixels.

import { element } from "./common.js";

const SHORTEST_DRAG = 8; // Screen pixels. Anything less is a click, which goes back to the whole photo.
const KEY_STEP = 0.05; // Of the photo's side.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const frame = element("frame");
const clamp = (value, low, high) => Math.round(Math.min(Math.max(value, low), high));

let size = { width: 1, height: 1 };
let anchor = null;
export let region = null;

/** Start again on a photo of this size, with no region. */
export function resetRegion({ width, height }) {
  size = { width, height };
  frame.style.setProperty("--aspect", width / height);
  draw(null);
}

function draw(chosen) {
  region = chosen;
  element("region").hidden = element("whole").hidden = !region;
  if (!region) {
    element("region-text").textContent = `${size.width} × ${size.height} pixels. Drag to use only a part.`;
    return;
  }
  const [x, y, width, height] = region;
  element("region-text").textContent = `${width} × ${height} pixels at ${x}, ${y}`;
  Object.assign(element("region").style, {
    left: `${(100 * x) / size.width}%`,
    top: `${(100 * y) / size.height}%`,
    width: `${(100 * width) / size.width}%`,
    height: `${(100 * height) / size.height}%`,
  });
}

const announce = () => frame.dispatchEvent(new Event("region", { bubbles: true }));

function pixelAt({ clientX, clientY }) {
  const box = frame.getBoundingClientRect();
  return [
    clamp(((clientX - box.left) / box.width) * size.width, 0, size.width),
    clamp(((clientY - box.top) / box.height) * size.height, 0, size.height),
  ];
}

function draggedTo(event) {
  const travel = Math.min(Math.abs(event.clientX - anchor.clientX), Math.abs(event.clientY - anchor.clientY));
  if (travel < SHORTEST_DRAG) return null;
  const [[x0, y0], [x1, y1]] = [pixelAt(anchor), pixelAt(event)];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

function stepped([across, down], resize) {
  const { width: right, height: bottom } = size;
  if (!region) return [right / 4, bottom / 4, right / 2, bottom / 2].map(Math.round);
  const [x, y, width, height] = region;
  const [stepX, stepY] = [KEY_STEP * right, KEY_STEP * bottom];
  return resize
    ? [x, y, clamp(width + across * stepX, stepX, right - x), clamp(height + down * stepY, stepY, bottom - y)]
    : [clamp(x + across * stepX, 0, right - width), clamp(y + down * stepY, 0, bottom - height), width, height];
}

frame.onpointerdown = (event) => {
  if (event.button !== 0) return;
  anchor = event;
  frame.setPointerCapture(event.pointerId);
};
frame.onpointermove = (event) => {
  if (anchor) draw(draggedTo(event));
};
frame.onpointerup = frame.onpointercancel = (event) => {
  if (!anchor) return;
  draw(event.type === "pointerup" ? draggedTo(event) : null);
  anchor = null;
  announce();
};

// A held key moves the region many times; the search waits until it is let go.
frame.onkeydown = (event) => {
  if (event.key === "Escape") draw(null);
  else if (event.key in ARROWS) draw(stepped(ARROWS[event.key], event.shiftKey));
  else return;
  event.preventDefault();
};
frame.onkeyup = (event) => {
  if (event.key === "Escape" || event.key in ARROWS) announce();
};

element("whole").onclick = () => {
  draw(null);
  frame.focus();
  announce();
};
