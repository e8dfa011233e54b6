// Grids of thumbnails: the matches and the library.

import { fromTemplate, percent } from "./common.js";

/** Fill `list` with photos or matches. Choosing one sends a "pick" event up the page. */
export function showTiles(list, photos) {
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...photos.map(tile));
  list.onkeydown = moveFocus;
  const first = list.querySelector(".tile");
  if (first) first.tabIndex = 0;
  if (hadFocus) first?.focus({ preventScroll: true });
}

function tile(photo) {
  const item = fromTemplate("tile");
  const button = item.querySelector(".tile");
  const folders = photo.path.split("/");
  button.querySelector(".name").textContent = folders.pop();
  button.querySelector(".place").textContent = folders.join("/");
  button.querySelector("img").src = `api/photos/${photo.id}`;
  button.title = photo.path;
  button.tabIndex = -1;
  button.onclick = () => button.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: photo }));
  if ("similarity" in photo) addScore(button, photo);
  return item;
}

function addScore(button, match) {
  button.append(fromTemplate("score"));
  button.classList.toggle("close", match.close);
  button.querySelector(".bar span").style.width = percent(match.similarity);
  button.querySelector(".percent").textContent = `${percent(match.similarity)} alike`;
  button.querySelector(".badge").hidden = !match.close;
}

// A grid is one stop for the Tab key, and the arrow keys move within it.
function moveFocus(event) {
  const tiles = [...event.currentTarget.querySelectorAll(".tile")];
  const columns = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const next = tiles[tiles.indexOf(event.target) + step];
  if (!next || event.altKey) return;
  event.preventDefault();
  for (const other of tiles) other.tabIndex = other === next ? 0 : -1;
  next.focus();
}
