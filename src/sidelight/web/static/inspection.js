// What the inspector says: the verdict, and each defect.

import { element, entry, fill, set } from "./common.js";
import { about, ask } from "./server.js";
import { go, state } from "./state.js";

/** Gives the picture to lay over the photo, with the heat and the boxes, if there is one. */
export function drawInspection(query) {
  const { inspector } = state.status;
  const { region, bare } = state.address;
  const question = inspector && query && [query, region, inspector.version];
  const load = (signal) => about("inspect", { ...query, region, overlay: true }, signal);
  const { value, busy } = ask("inspection", question, load);

  set("inspection", { hidden: !question });
  set("heat", { checked: !bare });
  set("findings", { hidden: !value, ariaBusy: String(Boolean(busy)) });
  const badge = busy ? "Inspecting…" : !value ? "No answer" : value.passed ? "Passed" : "Failed";
  set("passed", { textContent: badge, className: `badge ${busy ? "working" : value?.passed ? "good" : "bad"}` });
  if (!value) return null;

  const { label, passed, score, reason, coverage, defects, overlay } = value;
  const known = label !== null;
  set("product", { textContent: known ? `${label}: ${passed ? "no defect found" : reason}` : "Unknown product" });
  const seen = coverage < 0.995 ? ` ${Math.round(100 * coverage)}% of the photo was inspected.` : "";
  const scored = `Score ${score.toFixed(2)}. A part fails above 1.${seen}`;
  set("score-text", { textContent: known ? scored : `It is of ${reason}.` });
  // Defects are found against a product, so they mean nothing without one.
  fill("defects", known ? defects : [], ({ box: [x, y, width, height], score }) =>
    entry({ name: score.toFixed(2), note: `${width} × ${height} pixels at ${x}, ${y}` }),
  );
  return known && !busy && !bare && overlay;
}

element("heat").onchange = ({ target }) => go({ bare: !target.checked });
