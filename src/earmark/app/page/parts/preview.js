/** The start of a table among the results, with its columns and figures as people read them. */

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, date, length, number, percent } from "../lib/format.js";
import { table } from "./controls.js";

const whole = (/** @type {string} */ cell) => number(Number(cell));
const share = (/** @type {string} */ cell) => percent(Number(cell));
const time = (/** @type {string} */ cell) => (Number(cell) ? length(Number(cell)) : "–");
const decibels = (/** @type {string} */ cell) => Number(cell).toFixed(1);
const LEVELS = ["LAeq", "LAFmax", "LAF10", "LAF90", "Lday", "Levening", "Lnight", "Lden"];

/** @typedef {Record<string, [string, ((cell: string) => string)?]>} Columns each one's heading, and how to show it */
/** @type {Columns} */
const SUMMARY = {
  site: ["Site"],
  event_label: ["Class"],
  events: ["#Events", whole],
  confirmed: ["#Confirmed", whole],
  seconds: ["#Time heard", time],
  days_present: ["#Days found", whole],
  days_recorded: ["#Days recorded", whole],
};
/** @type {Columns} */
const SOUND = {
  site: ["Site"],
  filename: ["Recording"],
  start: ["Start", date],
  onset: ["#From", (cell) => length(Number(cell))],
  period: ["Period"],
  source: ["Source"],
  seconds: ["#Measured", time],
  share: ["#Share", share],
  ...Object.fromEntries(LEVELS.map((name) => [name, [`#${name}`, decibels]])),
  flags: ["Notes"],
};

/** @param {string} name the file's, within the results @param {AbortSignal} signal */
export async function preview(name, signal) {
  const { header, rows, more, flags } = await call("result", { name }, signal);
  const hasCells = (/** @type {string} */ column) => rows.some((row) => row[header.indexOf(column)]);
  const columns = Object.entries(columnsOf(name, header)).filter(([column]) => hasCells(column));
  const cells = rows.map((row) =>
    columns.map(([column, [, show = String]]) => {
      const cell = row[header.indexOf(column)];
      return cell ? show(cell) : column === "flags" ? "" : "–";
    }),
  );
  const headings = columns.map(([, [words]]) => words);
  const shown = Object.assign(table(headings, cells), { tabIndex: 0, className: "scroller preview" });
  rows.forEach((row, at) =>
    shown.querySelector("tbody")?.rows[at].classList.toggle("total", row[header.indexOf("source")] === "total"),
  );
  const unit = rows[0]?.[header.indexOf("unit")];
  const notes = [
    unit && (unit === "dB SPL" ? "Levels are in dB re 20 µPa." : "Levels are in dB re full scale, uncalibrated."),
    ...Object.entries(flags).map(([flag, meaning]) => `“${flag}”: ${meaning}.`),
    more > 0 && `The file has ${count(more, "more row")}.`,
  ].filter(Boolean);
  return [shown, notes.length > 0 && h("small", {}, notes.join(" "))];
}

/** @param {string} name @param {string[]} header @returns {Columns} */
function columnsOf(name, header) {
  if (name.startsWith("summary/history-")) {
    const occasion = (/** @type {string} */ iso) => date(iso.replace(/T\d\d$/, "$&:00")).replace(/ \d{4}/, "");
    return Object.fromEntries(header.map((column, at) => [column, [at ? `#${occasion(column)}` : "Site"]]));
  }
  if (name.startsWith("summary/")) return SUMMARY;
  const limits = header.filter((column) => column.startsWith("events_over_"));
  const { flags, ...figures } = SOUND;
  const over = limits.map((column) => [column, [`#Over ${column.split("_")[2]} dB`, whole]]);
  return { ...figures, ...Object.fromEntries(over), flags };
}
