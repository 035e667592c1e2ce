/** The screens, what to do next, the work in progress, and whether everything is saved. */

import { h, route } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { redo, saving, undo } from "../lib/saving.js";
import { isRunning, live, state, taughtClasses } from "../lib/store.js";
import { icon, iconButton } from "./controls.js";
import { showKeys } from "./keys.js";
import { runningTasks } from "./tasks.js";

/** @type {import("./controls.js").Icon[]} */
const SCREENS = ["card", "listen", "explore", "search", "classes", "models", "review", "results"];
const ENOUGH_EXAMPLES = 10;

export function sidebar() {
  const links = SCREENS.map((name) => h("a", { href: route(name) }, icon(name), name[0].toUpperCase() + name.slice(1)));
  const next = live(nextStep, ([words, href]) => h("a", { class: "next", href }, h("b", {}, "Next"), " ", words));
  return h(
    "aside",
    { "aria-label": "Project" },
    h("div", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "earmark"),
    h("nav", { "aria-label": "Screens" }, links),
    next,
    h("span", { class: "grow" }),
    runningTasks(),
    footer(),
  );
}

/** Return the step that most helps now, and its address. */
function nextStep() {
  const [taught, { detections, settings }] = [taughtClasses(), state];
  const model = state.models.find((each) => each.name === settings.model);
  if (!state.card.found) return ["Plug in the card, or say where it is now.", route("card")];
  if (isRunning("train") || isRunning("detect"))
    return ["The model is at work. You can go on listening.", route("models")];
  if (state.opening || isRunning("detections")) return ["The detections are being opened.", route("review")];
  if (model && !model.has_detections) return ["Run the model over the card.", route("models")];
  if (detections?.count) {
    return detections.needs_review
      ? ["Check some detections, to learn how many are right.", route("review")]
      : resultStep();
  }
  if ("levels/levels.csv" in state.results && state.choices.levels?.source === "labels") return resultStep();
  if (!taught.length) return ["Find one example of your sound among the card's groups.", route("explore")];
  const scarce = taught.find((each) => each.yes < ENOUGH_EXAMPLES);
  if (scarce && taught.length < 5) {
    return [
      `Find more like ${scarce.label}, which has ${count(scarce.yes, "example")}.`,
      route("search", { label: scarce.label }),
    ];
  }
  return ["Train a model on your labels.", route("models")];
}

function resultStep() {
  const isCurrent = (/** @type {string} */ kind) =>
    !state.outdated.includes(kind) && Object.keys(state.results).some((name) => name.startsWith(`${kind}/`));
  const to = (/** @type {string} */ kind) => route("results", { kind });
  if (state.outdated.includes("levels")) return ["Measure the levels again, with your changes.", to("levels")];
  if (!isCurrent("summary") && !isCurrent("levels"))
    return ["Make the summary, or measure sound levels.", to("summary")];
  return [isCurrent("report") ? "The report is ready to hand on." : "Write the report.", to("report")];
}

function footer() {
  const status = h("span", { class: "saved grow", role: "status" });
  const words = () => (saving.failure ? "✕ Not saved" : saving.waiting() ? "Saving…" : "✓ All saved");
  status.append(live(words, (text) => text));
  const steps = () => [saving.undoable.at(-1)?.what, saving.redoable.at(-1)?.what];
  const buttons = live(steps, ([last, undone]) => [
    iconButton("undo", `Undo ${last ?? ""}`.trim(), undo, { "aria-disabled": !last }),
    iconButton("redo", `Redo ${undone ?? ""}`.trim(), redo, { "aria-disabled": !undone }),
  ]);
  return h("footer", { class: "row" }, status, buttons, iconButton("keys", "Keys", showKeys));
}
