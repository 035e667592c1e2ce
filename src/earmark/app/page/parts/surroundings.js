/** A clip in its recording, over the grid that it came from. */

import { call } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { h, onKey, route } from "../lib/dom.js";
import { date, position } from "../lib/format.js";
import { button, key, linkButton } from "./controls.js";
import { withTransport } from "./transport.js";
import { Viewer } from "./viewer.js";

/** Return the times to show around a span. @param {{onset: number, offset: number}} span */
export function around({ onset, offset }) {
  const margin = Math.max(offset - onset, Math.min(8, (offset - onset) * 20), 0.2);
  return { start: onset - margin, stop: offset + margin };
}

/** @param {Row} row @param {number} high the frequency to show up to @param {(verdict: string) => void} answer @param {AbortSignal} signal */
export async function showSurroundings(row, high, answer, signal) {
  const recording = await call("recording", { name: row.filename }, signal);
  const closed = new AbortController();
  const viewer = new Viewer(recording, closed.signal);
  viewer.port.show({ ...around(row), high: Math.min(high, viewer.port.top) });
  viewer.highlight = row;
  viewer.cursor = Math.max(0, row.onset - Math.min(1.5, 10 * (row.offset - row.onset)));
  const close = () => dialog.close();
  const answering = (/** @type {string} */ verdict) => () => {
    close();
    answer(verdict);
  };
  const actions = { y: answering("yes"), n: answering("no"), u: answering("unsure"), s: close };
  const dialog = openDialog(
    `Is this ${row.label}?`,
    "wide",
    h(
      "p",
      { class: "muted" },
      `${row.filename} at ${position(row.onset)}`,
      recording.start && ` · began ${date(recording.start)}`,
    ),
    withTransport(viewer),
    h(
      "div",
      { class: "row" },
      button(["Yes", key("Y")], actions.y),
      button(["No", key("N")], actions.n),
      button(["Unsure", key("U")], actions.u),
      h("span", { class: "grow" }),
      linkButton("Open to label", route("listen", { name: row.filename, onset: row.onset, offset: row.offset })),
      button(["Close", key("S")], close),
    ),
  );
  dialog.addEventListener("keydown", (event) => onKey(event, actions));
  dialog.addEventListener("close", () => closed.abort());
  signal.addEventListener("abort", close);
  viewer.canvas.focus();
}
