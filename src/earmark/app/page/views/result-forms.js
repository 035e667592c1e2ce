/** The choices for each kind of result. A form begins with those that its last result was made with. */

import { h, route } from "../lib/dom.js";
import { changed, isRunning, live, state, taughtClasses } from "../lib/store.js";
import { calibration } from "../parts/calibration.js";
import { button, checkbox, field, select } from "../parts/controls.js";
import { start } from "../parts/tasks.js";

/** @type {Record<string, {action: string, usual: () => Choices, fields: (choices: Choices) => Child}>} */
const FORMS = {
  summary: { action: "Summarise", usual: () => ({ by: "day" }), fields: summaryFields },
  levels: {
    action: "Measure levels",
    usual: () => ({ by: "hour", periods: "07:00,19:00,23:00" }),
    fields: levelFields,
  },
  report: {
    action: "Write the report",
    usual: () => ({ title: `Acoustic survey: ${state.card.name}`, day_start: state.choices.summary?.day_start ?? 0 }),
    fields: reportFields,
  },
};
/** @type {Record<string, Choices | undefined>} What has been chosen since the page was loaded. */
const drafts = {};

/** @param {string} kind @param {AbortSignal} signal */
export function resultForm(kind, signal) {
  const { action, usual, fields } = FORMS[kind];
  const choices = () => {
    /** @type {Choices} */
    const all = { source: "detections", ...usual(), ...state.choices[kind], ...drafts[kind] };
    return state.detections ? all : { ...all, source: "labels" };
  };
  const submit = (/** @type {boolean} */ busy) =>
    button(action, () => form.requestSubmit(), { class: "primary", "aria-disabled": busy });
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { class: "row options" },
    live(
      () => choices().source,
      () => [source(kind, choices()), fields(choices())],
      signal,
    ),
    h(
      "div",
      { class: "row last" },
      live(
        () => [choices().source, choices().confirmed, state.thresholds, state.outdated, state.choices],
        () => h("small", { class: "grow" }, meaning(kind, choices())),
        signal,
      ),
      live(() => isRunning(kind), submit, signal),
    ),
  );
  form.addEventListener("change", () => {
    drafts[kind] = { ...choices(), ...valuesOf(form) };
    changed();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void start("make_result", { kind, ...valuesOf(form) });
  });
  return [kind === "levels" && calibration(signal), form];
}

/** @param {HTMLFormElement} form @returns {Choices} */
function valuesOf(form) {
  const controls = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")]);
  const valueOf = (/** @type {HTMLInputElement} */ { name, type, value, checked }) => {
    if (type === "checkbox") return checked;
    return type === "number" || name === "day_start" ? (value ? Number(value) : null) : value;
  };
  return Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
}

/** Say what will count. @param {string} kind @param {Choices} choices */
function meaning(kind, { source, confirmed }) {
  const scores = Object.entries(state.thresholds).map(([label, score]) => `${label} ${score.toFixed(2)}`);
  const above = scores.length > 0 && [
    `Only detections above these scores count: ${scores.join(", ")}. `,
    h("a", { href: route("review") }, "Change"),
    " ",
  ];
  if (kind === "levels") {
    return source === "labels"
      ? "Sound that you have not labelled is the residual. Time labelled “ignore” is left out."
      : [above, "Detections that you rejected or doubted join the residual. Time labelled “ignore” is left out."];
  }
  const levels = state.outdated.includes("levels")
    ? " The sound levels are out of date, and will be left out until you measure them again."
    : " It includes the sound levels.";
  const counted =
    source === "labels"
      ? "Only your own labels count, so a day that you have not listened to shows none."
      : confirmed
        ? "Only detections that you answered yes count, whatever their score."
        : [above, "What you rejected is left out, and what you confirmed is marked."];
  return [counted, kind === "report" && "levels/levels.csv" in state.results && levels];
}

/** @param {string} words @param {string} name @param {[string, string][]} options @param {Choices} choices */
function choice(words, name, options, choices) {
  return field(words, select(options, String(choices[name] ?? ""), undefined, { name }));
}

/** @param {string} words @param {string} name @param {Choices} choices */
function tick(words, name, choices) {
  return checkbox(words, { name, checked: Boolean(choices[name]) });
}

/** @param {string} kind @param {Choices} choices */
function source(kind, choices) {
  const detections = state.detections && { detections: `Detections: ${state.settings.detections}` };
  const sources = Object.entries({ ...detections, labels: "My labels" });
  return choice(kind === "levels" ? "Sources" : "Count", "source", sources, choices);
}

/** @param {Choices} choices */
function countingFields(choices) {
  return [
    choice("Days begin at", "day_start", Object.entries({ 0: "midnight", 12: "noon" }), choices),
    choices.source === "detections" && tick("Confirmed only", "confirmed", choices),
  ];
}

/** @param {Choices} choices */
function summaryFields(choices) {
  const classes = (choices.source === "detections" && state.detections?.classes) || taughtClasses();
  const names = classes.map(({ label }) => /** @type {[string, string]} */ ([label, label]));
  return [
    choice("By", "by", Object.entries({ hour: "hour", day: "day", week: "week" }), choices),
    choice("Detection history", "history", [["", "none"], ...names], choices),
    countingFields(choices),
  ];
}

/** @param {Choices} choices */
function levelFields(choices) {
  const minutes = { "1min": "minute", "5min": "5 minutes", "15min": "15 minutes" };
  const rows = { ...minutes, hour: "hour", period: "period", day: "day", site: "site", recording: "recording" };
  const title = "When day, evening and night begin, or day and night alone";
  return [
    choice("By", "by", Object.entries(rows), choices),
    field("Periods begin at", h("input", { name: "periods", value: choices.periods, title, size: 15, required: true })),
    field("Count events over (dB)", h("input", { name: "over", value: choices.over, type: "number", step: "any" })),
    tick("Third octaves", "bands", choices),
  ];
}

/** @param {Choices} choices */
function reportFields(choices) {
  return [
    field("Title", h("input", { name: "title", value: choices.title, size: 22, required: true })),
    countingFields(choices),
    tick("With audio, which may hold speech", "with_audio", choices),
  ];
}
