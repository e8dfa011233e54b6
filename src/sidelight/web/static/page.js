// The page: take a query from wherever it comes, ask the server about it, and follow the indexing.

import { call, count, element, Panel, showMessage } from "./common.js";
import { PAGE_SIZE, showLibrary } from "./library.js";
import { region, resetRegion } from "./region.js";
import { hideSegmentation, showIdentification, showSegmentation } from "./surface.js";
import { showTiles } from "./tiles.js";

const MATCHES = 12;
const POLL_MS = 700;

const panels = Object.fromEntries(["stage", "results", "surface", "legend"].map((id) => [id, new Panel(element(id))]));
let status = null;
let query = null; // {name, file} for an upload, {name, id} for a photo of the library.
let nextPoll = null;

// Asking about the query

const about = (route, { name, file, id }, parameters = {}) => (signal) =>
  call(route, { name, photo: id, ...parameters }, { method: "POST", body: file, signal });

function open(chosen) {
  if (chosen.file?.size > status?.max_upload_bytes) {
    return showMessage(`${chosen.name}: too large; the limit is ${status.max_upload_bytes / 1e6} MB`);
  }
  showMessage("");
  setQuery(null);
  element("query-name").textContent = `Reading ${chosen.name}…`;
  // The server draws the preview: it reads formats that a browser cannot, and its pixels are the ones searched.
  panels.stage.load(about("preview", chosen), (preview) => showQuery(chosen, preview), showWelcome);
}

function setQuery(chosen) {
  query = chosen;
  for (const id of ["results", "surface", "legend"]) panels[id].cancel();
}

function showQuery(chosen, preview) {
  setQuery(chosen);
  element("query-name").textContent = element("query-name").title = chosen.name;
  element("preview").src = preview.image;
  element("welcome").hidden = true;
  element("stage").hidden = element("region-bar").hidden = false;
  resetRegion(preview);
  search();
  classify();
  segment();
  scrollTo({ top: 0 });
}

function showWelcome() {
  element("query-name").textContent = "";
  element("welcome").hidden = false;
  for (const id of ["stage", "region-bar", "results", "surface"]) element(id).hidden = true;
}

function search() {
  if (!query) return;
  // A photo of the library finds itself first, which tells nothing: ask for one more and leave it out.
  const parameters = { n: MATCHES + 1, region, ignore_colour: element("ignore-colour").checked };
  const show = (matches) => showMatches(matches.filter(({ id }) => id !== query.id).slice(0, MATCHES));
  panels.results.load(about("search", query, parameters), show, () => (element("results").hidden = true));
}

function showMatches(matches) {
  const close = matches.filter((match) => match.close).length;
  element("results").hidden = false;
  element("verdict").classList.toggle("none", close === 0);
  element("verdict").textContent = close
    ? `${count(close, "photo is", "photos are")} likely the same surface`
    : `Nothing ${query.id ? "else " : ""}${status?.indexing ? "indexed so far" : "in the library"} is close`;
  showTiles(element("matches"), matches);
}

function classify() {
  if (!query || !status?.model) return;
  const show = (found) => showIdentification(found, status.model);
  panels.surface.load(about("classify", query, { region }), show, () => (element("surface").hidden = true));
}

function segment() {
  panels.legend.cancel();
  hideSegmentation();
  if (query && element("segment").checked) panels.legend.load(about("segment", query), showSegmentation);
}

// Following the index

async function poll(asked = call("status")) {
  clearTimeout(nextPoll);
  const before = status;
  try {
    status = await asked;
  } catch (error) {
    return showMessage(error.message);
  }
  showStatus();
  // Listing a large library at every poll would slow its indexing, so a full page waits for the end.
  if (!status.indexing || (before?.photos ?? 0) < PAGE_SIZE) showLibrary();
  if (status.indexing) nextPoll = setTimeout(poll, POLL_MS);
  else if (status.error) showMessage(status.error);
  else if (before?.indexing) search();
}

function showStatus() {
  const { folder, photos, skipped, indexing, model } = status;
  const held = count(photos, "photo") + (skipped ? `, ${skipped} skipped` : "");
  document.title = `${folder} · sidelight`;
  element("folder").textContent = folder;
  element("summary").textContent = indexing ? progressText(indexing) : held;
  element("rescan").ariaDisabled = Boolean(indexing);
  element("segments").hidden = !model?.segments;
  element("indexing").hidden = !indexing;
  element("indexing").value = indexing?.total ? indexing.done / indexing.total : 0;
}

const progressText = ({ done, total }) =>
  total ? `Indexing ${done.toLocaleString("en")} of ${count(total, "photo")}` : "Looking for photos…";

// Where queries and settings come from

function openFirst([file]) {
  if (file) open({ name: file.name, file });
}

element("choose").onclick = element("welcome").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  openFirst(target.files);
  target.value = ""; // Or choosing the same file again would do nothing.
};
addEventListener("paste", (event) => openFirst(event.clipboardData.files));
addEventListener("pick", ({ detail: photo }) => open({ name: photo.path, id: photo.id }));
addEventListener("dragover", (event) => {
  event.preventDefault();
  element("drop").hidden = !event.dataTransfer.types.includes("Files");
});
element("drop").ondragleave = () => (element("drop").hidden = true);
addEventListener("drop", (event) => {
  event.preventDefault();
  element("drop").hidden = true;
  openFirst(event.dataTransfer.files);
});

addEventListener("region", () => {
  showMessage("");
  search();
  classify();
});
element("ignore-colour").onchange = search;
element("segment").onchange = segment;
element("rescan").onclick = () => poll(call("rescan", {}, { method: "POST" }));

poll();
