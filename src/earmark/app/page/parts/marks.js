/** What is drawn over and around a spectrogram. Kinds of mark differ in line and sign, not only in colour. */

import { number, position } from "../lib/format.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */
/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{left: number, right: number, top: number, words: string, ink: string}} Name */

export const MARGIN = { left: 46, top: 10, right: 10, bottom: 26 };
export const INK = { paper: "#0c0c16", axis: "#a9adbd", selected: "#5ff0c8", playhead: "#ffffff" };
const FONT = '12px Inter, system-ui, "Segoe UI", sans-serif';
const BAR = 5;
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];
/** @type {Record<string, {ink: string, dash: number[], sign: string}>} */
const LOOKS = {
  yes: { ink: "#ffffff", dash: [], sign: "" },
  no: { ink: "#b4b8c6", dash: [2, 3], sign: "✕ not " },
  unsure: { ink: "#ffd76b", dash: [2, 3], sign: "? " },
  "": { ink: "#7fd0ff", dash: [6, 4], sign: "" },
};

/** Return the smallest of 1, 2 and 5 times a power of ten that is at least `least`. @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
}

/** @param {number} from @param {number} to @param {number} step */
function ticks(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** @param {Pen} pen @param {Viewport} port */
export function drawAxes(pen, port) {
  const { start, stop, low, high } = port.view;
  Object.assign(pen, { font: FONT, fillStyle: INK.axis, textAlign: "center", textBaseline: "top" });
  const least = (port.seconds * 100) / port.width;
  const step = (least > 1 && TIME_STEPS.find((each) => each >= least)) || roundStep(least);
  for (const time of ticks(start, stop, step)) {
    const words = position(time, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)));
    const room = port.width + MARGIN.right - 2 - pen.measureText(words).width / 2;
    pen.fillRect(port.x(time), port.height, 1, 4);
    pen.fillText(words, Math.min(port.x(time), room), port.height + 8);
  }
  Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
  pen.fillText("kHz", -8, 4);
  for (const hertz of ticks(low, high, roundStep(((high - low) * 40) / port.height))) {
    pen.fillRect(-4, port.y(hertz), 4, 1);
    if (port.y(hertz) > 20) pen.fillText(number(hertz / 1000, 2), -8, port.y(hertz));
  }
}

/** Draw labels and detections, and return as many of their names as fit. @param {Pen} pen @param {Viewport} port @param {Row[]} rows */
export function drawRows(pen, port, rows) {
  /** @type {Name[]} */
  const named = [];
  /** @param {string} words @param {string} ink @param {number} x @param {number} y @param {1 | -1} way where to look for room */
  const addName = (words, ink, x, y, way) => {
    const tag = { left: Math.max(x, 0), right: Math.max(x, 0) + pen.measureText(words).width + 8, words, ink };
    const beside = named.filter((other) => other.right >= tag.left && other.left <= tag.right);
    const inTheWay = (/** @type {number} */ top) => beside.filter((other) => Math.abs(other.top - top) <= 17);
    const top = [0, 18, 36].map((drop) => y + way * drop).find((each) => !inTheWay(each).length);
    if (top !== undefined && !inTheWay(y).some((other) => other.words === words)) named.push({ ...tag, top });
  };
  Object.assign(pen, { font: FONT, textAlign: "left", textBaseline: "top", lineWidth: 1.25 });
  for (const row of rows) {
    const { left, right, top, bottom } = port.box(row);
    if (right < 0 || left > port.width) continue;
    const { ink, dash, sign } = LOOKS[row.verdict] ?? LOOKS.yes;
    const [from, to] = [Math.max(left, -9), Math.min(right, port.width + 9)];
    Object.assign(pen, { fillStyle: ink, strokeStyle: row.verdict ? ink : `${ink}a0` });
    if (row.verdict === "checked") {
      pen.fillRect(from, port.height - 4, to - from, 4);
      addName(`☑ checked for ${row.label || "every class"}`, ink, left, port.height - 21, -1);
    } else if (right - left < 4) {
      pen.fillRect(left, row.verdict ? 0 : 12, 2, 10); // Thousands of narrow boxes would hide the sound.
    } else {
      pen.setLineDash(dash);
      if (!row.band) {
        // Lines of the whole height would hide the sound wherever events are dense.
        pen.fillRect(from, 0, to - from, BAR);
        pen.strokeStyle = `${ink}58`;
      }
      pen.strokeRect(from, top, to - from, bottom - top);
      const words = sign + row.label + (row.verdict || row.confidence === null ? "" : ` ${row.confidence.toFixed(2)}`);
      addName(words, ink, left, row.band ? Math.max(0, top - 17) : BAR + 2, 1);
    }
  }
  pen.setLineDash([]);
  return named;
}

/** @param {Pen} pen @param {Name[]} names */
export function drawNames(pen, names) {
  for (const { left, right, top, words, ink } of names) {
    pen.fillStyle = ink;
    pen.fillRect(left, top, right - left, 17);
    pen.fillStyle = INK.paper;
    pen.fillText(words, left + 4, top + 3);
  }
}

/** @param {Pen} pen @param {Viewport} port @param {Span} span @param {boolean} handles */
export function drawSelection(pen, port, span, handles) {
  const { left, right, top, bottom } = port.box(span);
  Object.assign(pen, { strokeStyle: INK.selected, fillStyle: INK.selected, lineWidth: 2 });
  pen.strokeRect(left, top, right - left, bottom - top);
  for (const x of handles ? [left, right] : []) for (const y of [top, bottom]) pen.fillRect(x - 4, y - 4, 8, 8);
}
