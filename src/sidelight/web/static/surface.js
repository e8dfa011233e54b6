// What the model says: the class, the light on a dial, and the surfaces within the photo.

import { element, fromTemplate, percent } from "./common.js";

const HORIZON = 50; // The dial shows the sky from above. This radius is a slant of 90°.

export function showIdentification(found, model) {
  element("surface").hidden = false;
  element("surface").classList.toggle("unknown", !found.known);
  element("label").textContent = found.known ? found.label : `Nearest: ${found.label}`;
  element("known").textContent = found.known ? "Recognised" : "Fits no class";
  element("known").classList.toggle("good", found.known);
  element("confidence").textContent = percent(found.confidence);
  showAngle("tilt", found.tilt, model.tilt_period);
  showAngle("slant", found.slant);
  showAngle("turn", found.turn);
  drawDial(found, model.tilt_period);
}

function showAngle(id, angle, period = 360) {
  const degrees = Math.round(angle) % period;
  const told = period === 180 ? `${degrees}° or ${degrees + 180}°` : `${degrees}°`;
  element(id).textContent = angle === null ? "can’t tell" : told;
  element(id).classList.toggle("untold", angle === null);
}

// A whole direction is a lamp. A tilt alone is a ray, or a diameter if it is modulo 180°; a slant alone is a ring.
function drawDial({ tilt, slant }, period) {
  const radius = (HORIZON * (slant ?? 90)) / 90;
  const radians = (tilt * Math.PI) / 180;
  const [x, y] = [radius * Math.cos(radians), -radius * Math.sin(radians)];
  const [hasTilt, hasSlant, eitherWay] = [tilt !== null, slant !== null, period === 180];
  place("shading", true, { cx: x, cy: y });
  place("lamp", hasTilt && hasSlant, { cx: x, cy: y });
  place("ray", hasTilt, { x1: x, y1: y, x2: eitherWay ? -x : 0, y2: eitherWay ? -y : 0 });
  place("slant-ring", hasSlant && !hasTilt, { r: radius });
  element("dial").classList.toggle("unlit", !hasTilt || eitherWay);
}

function place(id, visible, attributes) {
  element(id).toggleAttribute("hidden", !visible);
  for (const [name, value] of Object.entries(attributes)) element(id).setAttribute(name, value);
}

export function showSegmentation({ overlay, surfaces }) {
  element("overlay").src = overlay;
  element("overlay").hidden = false;
  element("legend").replaceChildren(...surfaces.map(legendEntry));
}

export function hideSegmentation() {
  element("overlay").hidden = true;
  element("legend").replaceChildren();
}

function legendEntry({ label, colour, share }) {
  const entry = fromTemplate("legend-entry");
  entry.querySelector(".swatch").style.background = colour;
  entry.querySelector(".name").textContent = label ?? "unknown";
  entry.querySelector(".note").textContent = share < 0.01 ? "under 1%" : percent(share);
  return entry;
}
