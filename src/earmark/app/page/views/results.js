/** Summaries, sound levels and the report: making them, seeing them and taking them away. */

import { fileAddress } from "../lib/api.js";
import { h, route } from "../lib/dom.js";
import { baseName, count, number } from "../lib/format.js";
import { changed, isRunning, live, state, taughtClasses } from "../lib/store.js";
import { download, empty, heading, linkButton, panel, segments } from "../parts/controls.js";
import { preview } from "../parts/preview.js";
import { taskStatus } from "../parts/tasks.js";
import { resultForm } from "./result-forms.js";

/** @type {Record<string, {name: string, title: string, tables: [RegExp, string][]}>} */
const KINDS = {
  summary: {
    name: "Activity",
    title: "Activity by site and time",
    tables: [
      [/totals\.csv$/, "Over the whole survey"],
      [/\/history-.*(?<!\.effort)\.csv$/, "Detection history: 1 found, 0 not found, NA not recorded"],
    ],
  },
  levels: {
    name: "Sound levels",
    title: "How loud, and from what",
    tables: [
      [/totals\.csv$/, "Over all the time measured"],
      [/levels\.csv$/, "Row by row"],
    ],
  },
  report: { name: "Report", title: "One page to hand on", tables: [] },
};
/** @type {[RegExp, string][]} */
const CONTENTS = [
  [/\.effort\.csv$/, "The hours recorded on each occasion of the history"],
  [/\/history-/, "A row for each site and a column for each occasion, for occupancy models"],
  [/\/summary\.csv$/, "A row for each class at each site and time"],
  [/\/levels\.csv$/, "A row for each source at each site and time"],
  [/\/totals\.csv$/, "Each site over the whole survey"],
  [/events\.csv$/, "A row for each event that counts"],
];
let chosen = "summary";

/** @param {URLSearchParams} values @param {AbortSignal} signal */
export function results(values, signal) {
  const choose = (/** @type {string | null} */ kind) => {
    if (kind && Object.hasOwn(KINDS, kind)) chosen = kind;
    history.replaceState(null, "", route("results", { kind: chosen }));
    changed();
  };
  choose(values.get("kind"));
  const facts = () => [chosen, state.detections?.version, taughtClasses().length > 0];
  const draw = (/** @type {unknown} */ _, /** @type {AbortSignal} */ shown) =>
    chosen === "summary" && !state.detections && !taughtClasses().length
      ? nothingToCount()
      : [panel(KINDS[chosen].title, resultForm(chosen, shown), taskStatus(chosen, shown)), made(chosen, shown)];
  const names = Object.entries(KINDS).map(([kind, { name }]) => /** @type {[string, string]} */ ([kind, name]));
  return [
    heading("Results", "Tables, pictures and a report to take away.", segments("Result", names, chosen, choose)),
    live(() => [state.detections?.recordings, state.card.recordings, state.card.reading], partial, signal),
    live(facts, draw, signal),
  ];
}

function partial() {
  const [covered, all] = [state.detections?.recordings ?? Infinity, state.card.recordings];
  const words = `The detections cover ${number(covered)} of the card's ${count(all, "recording")}.`;
  return covered < all && h("p", { class: "notice" }, words, h("a", { href: route("models") }, "Go to models"));
}

function nothingToCount() {
  return empty(
    "results",
    "Nothing to count yet",
    "Label some sounds, run a model or bring in another tool's detections. Sound levels need none of those.",
    linkButton("Find a first example", route("explore"), "primary"),
    linkButton("Go to models", route("models")),
  );
}

/** What a task has made: its files, its tables and its pictures. @param {string} kind @param {AbortSignal} signal */
function made(kind, signal) {
  const files = () =>
    isRunning(kind) ? [] : Object.entries(state.results).filter(([name]) => name.startsWith(`${kind}/`));
  const draw = async (/** @type {[string, number][]} */ found, /** @type {AbortSignal} */ shown) => {
    if (!found.length) return null;
    const named = (/** @type {RegExp} */ ending) => found.map(([name]) => name).filter((name) => ending.test(name));
    const address = (/** @type {string} */ name) => fileAddress(`results/${name}`);
    const pictures = named(/\.png$/).map((name) => {
      const words = baseName(name).slice(0, -4);
      const image = h("img", { src: `${address(name)}?${found[0][1]}`, alt: words, loading: "lazy" });
      return h("figure", { class: "panel stack" }, kind === "levels" && h("h2", {}, words), image);
    });
    const pages = named(/\.html$/).map((name) =>
      h("a", { class: "button primary", href: address(name), target: "_blank" }, "Open the report"),
    );
    const downloads = named(/\.(csv|html)$/).map((name) =>
      download(`results/${name}`, baseName(name), CONTENTS.find(([ending]) => ending.test(name))?.[1]),
    );
    const tables = KINDS[kind].tables.flatMap(([ending, title]) =>
      named(ending).map(async (name) => panel(title, await preview(name, shown))),
    );
    const warning = "Your answers, detections or settings have changed since this was made.";
    return [
      live(
        () => state.outdated.includes(kind),
        (old) => old && h("p", { class: "notice warn" }, warning),
        shown,
      ),
      h("div", { class: "row" }, pages, downloads),
      await Promise.all(tables),
      pictures.length > 0 && h("div", { class: "pictures" }, pictures),
    ];
  };
  return live(files, draw, signal);
}
