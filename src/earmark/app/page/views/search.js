/** More like a class's examples, ranked again after every page of answers. */

import { call } from "../lib/api.js";
import { h, route } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { changed, live, state, taskOf, taughtClasses } from "../lib/store.js";
import { button, empty, heading, linkButton, segments, select } from "../parts/controls.js";
import { Grid, PAGE } from "../parts/grid.js";
import { start, taskStatus } from "../parts/tasks.js";

/** @type {[string, string][]} */
const ORDERS = [
  ["likeliest", "Likeliest"],
  ["teach", "Most to learn from"],
  ["labelled", "Already labelled"],
];
let lastLabel = "";

/** @param {URLSearchParams} values @param {AbortSignal} signal */
export function search(values, signal) {
  const names = taughtClasses().map((each) => each.label);
  if (!names.length) {
    const actions = [
      linkButton("Browse groups of sounds", route("explore"), "primary"),
      linkButton("Draw a box around one", route("listen")),
    ];
    return [
      heading("Search", "Find more like a sound."),
      empty(
        "search",
        "One example is enough",
        "Show earmark your sound once, and it finds the likeliest matches on the whole card.",
        actions,
      ),
    ];
  }
  const spelt = (/** @type {string | null} */ label) =>
    names.find((name) => name.toLowerCase() === label?.toLowerCase());
  const choice = {
    label: spelt(values.get("label")) ?? spelt(lastLabel) ?? names[0],
    by: values.get("by") ?? "likeliest",
  };
  /** @type {Grid | undefined} */
  let grid;
  const choose = (/** @type {Partial<typeof choice>} */ wanted) => {
    lastLabel = Object.assign(choice, wanted).label;
    history.replaceState(null, "", route("search", choice));
    changed();
    grid?.restart();
  };
  choose({});
  const fetchPage = (/** @type {Row[]} */ skip) =>
    choice.by === "labelled"
      ? call("labelled", { label: choice.label, skip, count: PAGE }, signal)
      : call("search", { label: choice.label, teach: choice.by === "teach", skip, count: PAGE }, signal);
  const finished = () =>
    empty(
      "search",
      "Nothing more to show",
      "The rest of the card is answered, passed over or marked as checked.",
      linkButton("Train a model", route("models"), "primary"),
    );
  const facts = () =>
    state.indexed || choice.by === "labelled"
      ? "ready"
      : (taskOf("index")?.state ?? (state.card.reading ? "running" : "unbegun"));
  const draw = (/** @type {string} */ how, /** @type {AbortSignal} */ shown) => {
    if (how === "unbegun") void start("index");
    grid = how === "ready" ? new Grid(fetchPage, finished, shown, () => choice.by !== "labelled") : undefined;
    const isStopped = ["failed", "cancelled"].includes(how);
    const words =
      "earmark indexes each recording the first time that you search. You can use the other screens meanwhile.";
    return (
      grid?.element ?? [
        empty(
          "search",
          isStopped ? "The card is not ready to search" : "One moment",
          words,
          taskStatus("index", shown),
          isStopped && button("Continue", () => start("index"), { class: "primary" }),
        ),
      ]
    );
  };
  const classes = select(
    names.map((name) => [name, name]),
    choice.label,
    (label) => choose({ label }),
    { "aria-label": "Class" },
  );
  const counts = () => state.answers.classes.find((each) => each.label === choice.label) ?? { yes: 0, no: 0 };
  const summary = live(counts, ({ yes, no }) => `${number(yes)} yes and ${number(no)} no so far`, signal);
  const title = heading(
    "Search",
    summary,
    h("label", { class: "row" }, "Is this", classes),
    segments("Order", ORDERS, choice.by, (by) => choose({ by })),
  );
  return [title, live(facts, draw, signal)];
}
