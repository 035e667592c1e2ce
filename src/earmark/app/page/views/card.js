/** The card by site and day, and its recordings. */

import { call } from "../lib/api.js";
import { h, route } from "../lib/dom.js";
import { count, date, length, number } from "../lib/format.js";
import { changed, live, refresh, state } from "../lib/store.js";
import { button, heading, iconButton, panel, table } from "../parts/controls.js";
import { calendar } from "./calendar.js";
import { askCardSettings } from "./card-settings.js";

const PAGE = 50;

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export function card(_, signal) {
  const filter = { site: /** @type {string | null} */ (null), day: "", text: "", first: 0 };
  const narrow = (/** @type {Partial<typeof filter>} */ wanted) => {
    Object.assign(filter, { first: 0 }, wanted);
    changed();
  };
  const sites = async () => {
    const { sites, failures } = await call("sites", {}, signal);
    const choose = (/** @type {string} */ site, day = "") => {
      narrow({ site, day });
      list.scrollIntoView({ block: "nearest" });
    };
    return [
      sites.length > 0 && panel("Sites and days", calendar(sites, choose)),
      failures.length > 0 && unreadable(failures),
    ];
  };
  const text = h("input", { type: "search", placeholder: "Find by name", "aria-label": "Find a recording by name" });
  text.addEventListener("input", () => narrow({ text: text.value }));
  const chosen = () => [filter.site, filter.day && date(filter.day)].filter(Boolean).join(", ");
  const chip = live(
    chosen,
    (words) =>
      words &&
      button(`${words} ✕`, () => narrow({ site: null, day: "" }), { "aria-label": `Show all, not only ${words}` }),
    signal,
  );
  const rows = async () =>
    recordings(await call("recordings", { ...filter, count: PAGE }, signal), filter.first, (first) =>
      narrow({ first }),
    );
  const list = panel(
    "Recordings",
    h("div", { class: "row" }, text, chip),
    live(() => [filter, state.card.version, state.answers.revision, state.settings], rows, signal),
  );
  const again = button("Look for new recordings", () => call("read_card").then(refresh));
  return [
    heading(
      state.card.name,
      live(() => state.card, summary, signal),
      button("Settings…", () => askCardSettings()),
      again,
    ),
    live(() => [state.card.version, state.settings.timezone, state.settings.clock], sites, signal),
    list,
    h("p", { class: "muted" }, `Your labels, models and results are kept in ${state.project}`),
  ];
}

/** @param {State["card"]} card */
function summary({ reading, recordings, seconds, path }) {
  if (reading?.total) return `Reading the card: ${number(reading.done)} of ${count(reading.total, "file")}…`;
  return reading && !recordings
    ? "Looking for recordings…"
    : `${count(recordings, "recording")} · ${length(seconds)} · ${path}`;
}

/** @param {Calls["recordings"]} found @param {number} first @param {(first: number) => void} turn */
function recordings({ total, rows }, first, turn) {
  if (!total)
    return h("p", { class: "muted" }, state.card.reading ? "They will be here in a moment." : "No recording fits.");
  const cells = rows.map(({ name, start, duration, rate, labels }) => [
    h("a", { href: route("listen", { name }) }, name),
    h("time", {}, start ? date(start) : "–"),
    length(duration),
    `${number(rate / 1000, 2)} kHz`,
    labels ? number(labels) : "–",
  ]);
  const pager = h(
    "div",
    { class: "row end" },
    h("span", { class: "muted" }, `${number(first + 1)}–${number(first + rows.length)} of ${number(total)}`),
    iconButton("previous", "Earlier recordings", () => turn(first - PAGE), { disabled: !first }),
    iconButton("next", "Later recordings", () => turn(first + PAGE), { disabled: first + PAGE >= total }),
  );
  return [table(["Name", "Began", "#Length", "#Rate", "#Labels"], cells), total > PAGE && pager];
}

/** @param {string[]} failures */
function unreadable(failures) {
  const reasons = h(
    "ul",
    {},
    failures.slice(0, 200).map((reason) => h("li", {}, reason)),
  );
  return h(
    "details",
    { class: "panel" },
    h("summary", {}, `${count(failures.length, "file")} cannot be read, and will be left out`),
    reasons,
  );
}
