/** Training a model, running it, and comparing it with the last. */

import { call, fileAddress } from "../lib/api.js";
import { ask } from "../lib/dialogs.js";
import { h, route } from "../lib/dom.js";
import { count, date } from "../lib/format.js";
import { isRunning, live, refresh, state, taughtClasses } from "../lib/store.js";
import { bringDetections, bringModel } from "../parts/bringing.js";
import { button, checkbox, heading, linkButton, panel, segments, table } from "../parts/controls.js";
import { start, taskStatus } from "../parts/tasks.js";
import { comparison } from "./comparison.js";

/** @type {[string, string][]} */
const EFFORTS = [
  ["0.25", "Quick look"],
  ["1", "Thorough"],
];
const FAINTEST = 0.1;
let effort = "1";

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export function models(_, signal) {
  const actions = [button("Bring in a model…", bringModel), button("Bring in detections…", bringDetections)];
  const training = live(() => [state.answers.classes, isRunning("train")], trainer, signal);
  const all = () => [state.models, state.settings.model, isRunning("detect")];
  return [
    heading("Models", "A model finds your classes in every recording.", actions),
    panel("Train", training, taskStatus("train", signal)),
    taskStatus("detect", signal),
    live(all, () => state.models.length > 0 && list(), signal),
    live(() => [all(), state.answers.revision], comparison, signal),
  ];
}

function trainer() {
  const taught = taughtClasses();
  if (!state.can_train) {
    return h(
      "p",
      { class: "notice warn" },
      'Training needs PyTorch. In the earmark source folder, run: pip install ".[train]"',
    );
  }
  if (!taught.length) {
    return h(
      "div",
      { class: "row" },
      h("p", { class: "muted grow" }, "There is nothing to learn from yet. Label a few sounds first."),
      linkButton("Find a first example", route("explore")),
    );
  }
  const examples = taught.reduce((total, each) => total + each.yes, 0);
  const words = `It learns from ${count(examples, "example")} of ${count(taught.length, "class", "classes")}, from what you rejected, and from the rest of the card. You can keep working meanwhile.`;
  const controls = [
    segments("Effort", EFFORTS, effort, (value) => (effort = value)),
    button("Train a model", () => start("train", { effort: Number(effort) }), { class: "primary" }),
  ];
  return h("div", { class: "row" }, h("p", { class: "muted grow" }, words), !isRunning("train") && controls);
}

function list() {
  const rows = state.models.toReversed().map((model) => {
    const { name, made, classes, has_detections: hasRun } = model;
    const inUse = name === state.settings.model;
    const run = button(hasRun ? "Run again…" : "Run over the card", hasRun ? askRun : () => start("detect"), {
      class: hasRun ? "" : "primary",
      disabled: isRunning("detect"),
    });
    const use = button("Use this one", () => call("configure", { model: name }).then(refresh), {
      "aria-label": `Use ${name}`,
    });
    const download = h(
      "a",
      { href: fileAddress(`models/${name}.earmark`), download: "", "aria-label": `Download ${name}` },
      "Download",
    );
    return [
      [h("b", {}, name), inUse && h("span", { class: "pill" }, "In use")],
      h("time", {}, date(made)),
      classes.length > 3 ? count(classes.length, "class", "classes") : classes.join(", "),
      h(
        "div",
        { class: "row end actions" },
        download,
        inUse ? [run, hasRun && linkButton("Review", route("review"), "primary")] : use,
      ),
    ];
  });
  return panel("Your models", table(["Model", "Added", "Classes", "#Actions"], rows));
}

function askRun() {
  const fields = [
    h("p", {}, "This replaces the model's detections, and covers any new recordings. Your answers stay."),
    checkbox(`Also keep its fainter guesses, down to a score of ${FAINTEST}`, { name: "faint" }),
    h("small", {}, "More of those are wrong, but they find sounds that it now misses, and your answers teach it most."),
  ];
  ask("Run the model again", fields, "Run", (values) =>
    start("detect", { threshold: values.has("faint") ? FAINTEST : null }),
  );
}
