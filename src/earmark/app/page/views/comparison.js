/** The model in use beside another: on the user's answers, and on the labels that each held back. */

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import { state } from "../lib/store.js";
import { panel, table } from "../parts/controls.js";

const FEWEST_HELD = 5;

/** The other model is the one before, or the one after if the first is in use. */
export async function comparison() {
  const at = state.models.findIndex((each) => each.name === state.settings.model);
  const [model, other] = [state.models[at], state.models[at - 1] ?? state.models[at + 1]];
  if (!model) return null;
  const parts = (await Promise.all([onAnswers(model, other), onHeldBack(model, other)])).filter(Boolean);
  const wait = model.has_detections
    ? "Label some sounds or review its detections, to learn how good it is."
    : "Run it over the card to see how it does. It had too few labels to hold enough back for a test.";
  return panel(
    other ? `${model.name}, compared with ${other.name}` : `How ${model.name} did`,
    parts.length ? parts : h("p", { class: "muted" }, wait),
  );
}

/** @param {Model} model @param {Model | undefined} other */
async function onAnswers(model, other) {
  if (!model.has_detections) return null;
  const own = await call("agreement", { model: model.name });
  const others = other?.has_detections ? await call("agreement", { model: other.name }) : {};
  if (!Object.values(own).some((each) => each && each.yes + each.no > 0)) return null;
  const rows = Object.entries(own).map(([label, counts]) => {
    const cell = (/** @type {keyof Agreement} */ name, /** @type {number | undefined} */ all = undefined) =>
      all === 0 ? "–" : beside(counts?.[name] ?? 0, others[label]?.[name], number, all ? ` of ${number(all)}` : "");
    return [label, cell("detections"), cell("found", counts?.yes), cell("repeated", counts?.no)];
  });
  return [
    h("small", {}, "On your answers. A model does best on those that it learnt from, so Review is the fair test."),
    table(["Class", "#Detections", "#Your examples found", "#Your rejections repeated"], rows),
  ];
}

/** @param {Model} model @param {Model | undefined} other */
async function onHeldBack(model, other) {
  const { scores, held_out: held, scarce } = await call("validation", { model: model.name });
  const others = other ? (await call("validation", { model: other.name })).scores : {};
  const isTested = (/** @type {string} */ label) => (held[label] ?? 0) >= FEWEST_HELD;
  if (!Object.keys(scores).some(isTested)) return null;
  const measures = /** @type {const} */ (["precision", "recall", "f1"]);
  const rows = model.classes.map((label) => [
    [label, scarce.includes(label) && h("span", { class: "pill warn" }, "few examples")],
    held[label]?.toString() ?? "–",
    ...measures.map((measure) =>
      isTested(label) ? beside(scores[label]?.[measure], others[label]?.[measure], percent) : "–",
    ),
    isTested(label) ? (scores[label]?.intervals?.f1?.map(percent).join(" to ") ?? "–") : "too few to tell",
  ]);
  return [
    h("small", {}, "On labels held back from training. Each model has its own, so small differences mean little."),
    table(["Class", "#Held back", "#Precision", "#Recall", "#F1", "#F1's interval"], rows),
  ];
}

/** @param {number | null | undefined} value @param {number | null | undefined} other @param {(value: number) => string} show */
function beside(value, other, show, after = "") {
  if (typeof value !== "number") return "–";
  if (typeof other !== "number") return show(value) + after;
  const sign = show(value) === show(other) ? "same as" : value > other ? "▲ from" : "▼ from";
  return [show(value) + after, h("small", { class: "change" }, ` ${sign} ${show(other)}`)];
}
