/** The classes and their counts: renaming, merging and deleting them. */

import { ask } from "../lib/dialogs.js";
import { h, route } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { save } from "../lib/saving.js";
import { live, state } from "../lib/store.js";
import { bringLabels } from "../parts/bringing.js";
import { button, classInput, download, empty, field, heading, linkButton, table } from "../parts/controls.js";

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export function classes(_, signal) {
  const draw = () =>
    state.answers.classes.length
      ? h(
          "div",
          { class: "panel" },
          table(
            ["Class", "#Yes", "#No", "#Unsure", "#Checked stretches", "#Actions"],
            state.answers.classes.map(cells),
          ),
        )
      : empty(
          "classes",
          "No classes yet",
          "A class begins with its first label.",
          linkButton("Browse groups of sounds", route("explore"), "primary"),
          linkButton("Draw a box around a sound", route("listen")),
        );
  return [
    heading(
      "Classes",
      "Every answer is a row of one plain table.",
      button("Bring in labels…", bringLabels),
      download("labels.tsv", "labels.tsv"),
    ),
    live(() => [state.answers.classes, state.answers.checked_for_all], draw, signal),
  ];
}

/** @param {ClassCounts} counts */
function cells({ label, yes, no, unsure, checked }) {
  const actions = [
    yes > 0 && h("a", { href: route("search", { label }), "aria-label": `Find more ${label}` }, "Find more"),
    button("Rename or merge", () => askName(label), { class: "plain", "aria-label": `Rename or merge ${label}` }),
    button("Delete", () => askDelete(label, yes + no + unsure + checked), {
      class: "plain",
      "aria-label": `Delete ${label}`,
    }),
  ];
  const name = yes ? h("a", { href: route("search", { label, by: "labelled" }) }, label) : label;
  return [
    name,
    ...[yes, no, unsure, checked + state.answers.checked_for_all].map((n) => (n ? number(n) : "–")),
    h("div", { class: "row end actions" }, actions),
  ];
}

/** @param {string} label */
function askName(label) {
  const [input, names] = classInput(label);
  const detected = state.detections?.classes.some((each) => each.label === label);
  const warning = `The detections keep the name ${label}, so your answers will not count for them until you train and run a new model.`;
  const fields = [
    field("New name", [input, names], "Give another class's name to merge the two."),
    detected && h("p", { class: "notice warn" }, warning),
  ];
  ask(
    `Rename ${label}`,
    fields,
    "Rename",
    () => void save(`renaming ${label}`, "rename_class", { label, to: input.value.trim() }),
  );
  input.select();
}

/** @param {string} label @param {number} rows */
function askDelete(label, rows) {
  const words = h("p", {}, `This removes ${count(rows, "row")} from your labels. You can undo it.`);
  ask(`Delete ${label}?`, words, "Delete", () => void save(`deleting ${label}`, "delete_class", { label }));
}
