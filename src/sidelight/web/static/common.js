// What every part of the page uses. Users' text only ever goes into `textContent` and properties, never into markup.

export const element = (id) => document.getElementById(id);
export const fromTemplate = (id) => element(id).content.cloneNode(true);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

export function showMessage(text) {
  element("message").textContent = text;
  element("message").hidden = !text;
}

/** Call the JSON API. A failure is thrown as an Error that holds the server's own words. */
export async function call(route, parameters = {}, options = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  const response = await fetch(`api/${route}?${new URLSearchParams(given)}`, options).catch(() => {
    throw new Error("The server does not answer. Is sidelight serve still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * A part of the page that shows one answer at a time. It dims while it waits, and a new question cancels the one
 * before, so that a slow answer never replaces a later one.
 */
export class Panel {
  #pending = new AbortController();

  constructor(node) {
    this.node = node;
  }

  cancel() {
    this.#pending.abort();
    this.node.ariaBusy = null;
  }

  /** Pass what `ask(signal)` gives to `show`; on failure, say why and call `clear`. */
  async load(ask, show, clear = () => {}) {
    this.cancel();
    const { signal } = (this.#pending = new AbortController());
    this.node.ariaBusy = "true";
    try {
      const answer = await ask(signal);
      if (!signal.aborted) show(answer);
    } catch (error) {
      if (signal.aborted) return;
      showMessage(error.message);
      clear();
    }
    if (!signal.aborted) this.node.ariaBusy = null;
  }
}
