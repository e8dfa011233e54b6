// The indexed photos, a page at a time.

import { call, element, Panel } from "./common.js";
import { showTiles } from "./tiles.js";

export const PAGE_SIZE = 60; // Fills its last row at 2, 3, 4, 5, 6, 10 and 12 columns.

const panel = new Panel(element("photos"));
let page = 1;
let pages = 1;
let shown = "";

export function showLibrary(wanted = page) {
  page = Math.min(Math.max(Math.trunc(wanted) || 1, 1), pages);
  const parameters = { offset: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE, filter: element("filter").value };
  panel.load((signal) => call("photos", parameters, { signal }), show);
}

function show({ total, photos }) {
  pages = Math.max(Math.ceil(total / PAGE_SIZE), 1);
  if (page > pages) return showLibrary(pages);

  // While indexing runs the same page comes again and again; redrawing it would move the keyboard's focus.
  const ids = photos.map((photo) => photo.id).join();
  if (ids !== shown) showTiles(element("photos"), photos);
  shown = ids;

  element("pager").hidden = pages === 1;
  if (document.activeElement !== element("page")) element("page").value = page;
  element("pages").textContent = pages.toLocaleString("en");
  element("previous").ariaDisabled = page === 1;
  element("next").ariaDisabled = page === pages;
  element("empty").hidden = total > 0;
  element("empty").textContent = element("filter").value ? "No photo has that in its name." : "No photos are indexed yet.";
}

element("previous").onclick = () => showLibrary(page - 1);
element("next").onclick = () => showLibrary(page + 1);
element("filter").oninput = () => showLibrary(1);
element("page").onchange = ({ target }) => {
  showLibrary(target.valueAsNumber);
  target.value = page;
};
