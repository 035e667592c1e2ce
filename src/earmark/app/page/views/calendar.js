/** A row for each site, with a bar for each day as tall as the time recorded. */

import { h, onKey } from "../lib/dom.js";
import { count, date, length } from "../lib/format.js";
import { button } from "../parts/controls.js";
import { askCardSettings } from "./card-settings.js";

const DAY_MS = 86_400_000;
const LONGEST_PAUSE_DAYS = 14;

/** @typedef {(site: string, day?: string) => void} Choose */

/** Return the days from the first recorded to the last, with one null for each long time without any. @param {Site[]} sites */
function daysOf(sites) {
  const recorded = [...new Set(sites.flatMap((site) => Object.keys(site.days)))].sort();
  return recorded.flatMap((day, at) => {
    const pause = at ? Math.round((Date.parse(day) - Date.parse(recorded[at - 1])) / DAY_MS) - 1 : 0;
    const before = (/** @type {number} */ days) => new Date(Date.parse(day) - days * DAY_MS).toISOString().slice(0, 10);
    return pause > LONGEST_PAUSE_DAYS
      ? [null, day]
      : Array.from({ length: pause + 1 }, (_, step) => before(pause - step));
  });
}

/** @param {Site[]} sites @param {Choose} choose */
export function calendar(sites, choose) {
  const days = daysOf(sites);
  const most = sites.reduce((hours, site) => Math.max(hours, ...Object.values(site.days)), 0);
  const every = Math.ceil(days.length / 8);
  const dates = days.map((day, at) =>
    h("span", {}, day && at % every === 0 && h("small", {}, date(day).replace(/ \d+$/, ""))),
  );
  const rows = sites.map((site) => [about(site, choose), strip(site, days, most, choose)]);
  const span = [...new Set([days[0], days.at(-1)])].map((day) => day && date(day)).join(" to ");
  const legend = `${span}. A full bar is ${length(most * 3600)}, and a dot is a day with nothing. Choose a day to list it.`;
  return [
    h(
      "div",
      { class: "calendar scroller" },
      rows,
      days.length > 0 && [h("span"), h("div", { class: "strip dates", "aria-hidden": true }, dates)],
    ),
    days.length > 0 && h("small", {}, legend),
    undated(sites),
    gaps(sites),
  ];
}

/** @param {Site} site @param {Choose} choose */
function about({ site, recordings, hours }, choose) {
  const name = button(site || "No site", () => choose(site), { class: "plain", title: site });
  return h(
    "div",
    { class: "site" },
    name,
    h("small", {}, `${count(recordings, "recording")} · ${length(hours * 3600)}`),
  );
}

/** @param {Site} site @param {(string | null)[]} days @param {number} most @param {Choose} choose */
function strip(site, days, most, choose) {
  if (site.undated === site.recordings) return h("small", {}, "No dates");
  /** @type {HTMLElement[]} */
  const bars = [];
  const cells = days.map((day) => {
    if (!day) return h("span", { class: "pause", title: "More than two weeks without recordings" }, "⋯");
    if (!site.days[day]) return h("span", { class: "gap", title: `${date(day)}: nothing recorded` });
    const words = `${site.site}, ${date(day)}: ${length(site.days[day] * 3600)}`;
    const bar = button("", () => choose(site.site, day), {
      class: "day",
      title: words,
      "aria-label": words,
      tabindex: bars.length ? -1 : 0,
    });
    bar.style.setProperty("--share", `${Math.max(8, (100 * site.days[day]) / most)}%`);
    const at = bars.push(bar) - 1;
    bar.addEventListener("keydown", (event) =>
      onKey(event, { ArrowLeft: () => bars[at - 1]?.focus(), ArrowRight: () => bars[at + 1]?.focus() }),
    );
    return bar;
  });
  return h("div", { class: "strip" }, cells);
}

/** @param {Site[]} sites */
function undated(sites) {
  const n = sites.reduce((total, site) => total + site.undated, 0);
  const words = `The start of ${count(n, "recording")} is unknown, so ${n > 1 ? "they are" : "it is"} in no day.`;
  return (
    n > 0 &&
    h(
      "p",
      { class: "notice" },
      words,
      button("Read it from the names…", () => askCardSettings(true)),
    )
  );
}

/** @param {Site[]} sites */
function gaps(sites) {
  const all = sites.flatMap(({ site, gaps }) => gaps.map(([from, to]) => `${site}: from ${date(from)} to ${date(to)}`));
  const list = h(
    "ul",
    {},
    all.slice(0, 200).map((words) => h("li", {}, words)),
  );
  return (
    all.length > 0 &&
    h("details", { open: all.length < 4 }, h("summary", {}, `${count(all.length, "gap")} in the recording`), list)
  );
}
