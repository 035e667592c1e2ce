/** Detections to check, and what the answers say of the rest. */

import { call, fileAddress } from "../lib/api.js";
import { h, route } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import { changed, isRunning, live, refresh, state } from "../lib/store.js";
import { bringDetections } from "../parts/bringing.js";
import { button, empty, heading, linkButton, segments, select } from "../parts/controls.js";
import { Grid, PAGE } from "../parts/grid.js";
import { taskStatus } from "../parts/tasks.js";

/** @type {[string, string][]} */
const QUEUES = [
  ["score", "Across scores"],
  ["site-day", "Best by site and day"],
  ["doubtful", "Doubtful"],
  ["all", "All"],
];
/** @type {Record<string, string>} */
const PURPOSES = {
  score: "A fair sample, from which precision is estimated.",
  "site-day": "One yes confirms a site and day. A no brings its next best.",
  doubtful: "Those nearest the threshold, which teach the next model most.",
  all: "Every detection, the surest first.",
};
const choice = { label: "", by: "score", precision: "0.9" };

/** @param {URLSearchParams} values @param {AbortSignal} signal */
export function review(values, signal) {
  Object.assign(choice, Object.fromEntries(values));
  const draw = (/** @type {unknown} */ _, /** @type {AbortSignal} */ shown) =>
    state.detections?.count ? queues(state.detections, shown) : nothing(shown);
  return [
    taskStatus("detections", signal),
    live(() => state.detections?.version ?? [isRunning("detections"), state.opening, state.unopened], draw, signal),
  ];
}

/** @param {AbortSignal} signal */
function nothing(signal) {
  const actions = [
    linkButton("Go to models", route("models"), "primary"),
    button("Bring in detections…", bringDetections),
  ];
  const words = state.detections
    ? empty(
        "review",
        "Nothing was detected",
        "Run the model again for its fainter guesses, or give it more examples and train another.",
        actions,
      )
    : empty("review", "No detections yet", "Run a model over the card, or bring in what another tool found.", actions);
  const busy = state.opening || isRunning("detections");
  return [
    heading("Review", busy ? "Opening the detections…" : "Check what a model found."),
    state.unopened && h("p", { class: "notice bad" }, state.unopened),
    taskStatus("detect", signal),
    !busy && words,
  ];
}

/** @param {NonNullable<State["detections"]>} detections @param {AbortSignal} signal */
function queues(detections, signal) {
  const classes = detections.classes.filter((each) => each.count);
  if (!classes.some((each) => each.label === choice.label))
    choice.label = classes.toSorted((a, b) => b.count - a.count)[0].label;
  const fetchPage = (/** @type {Row[]} */ skip) =>
    call("queue", { label: choice.label, by: choice.by, skip, count: PAGE }, signal);
  const finished = () =>
    empty(
      "review",
      "This queue is finished",
      "Choose another class or queue. A model that is trained now also learns from these answers.",
      linkButton("Go to results", route("results"), "primary"),
      linkButton("Go to models", route("models")),
    );
  const grid = new Grid(fetchPage, finished, signal);
  const choose = (/** @type {Partial<typeof choice>} */ wanted) => {
    history.replaceState(null, "", route("review", Object.assign(choice, wanted)));
    changed();
    grid.restart();
  };
  const options = classes.map(
    ({ label, count }) => /** @type {[string, string]} */ ([label, `${label} (${number(count)})`]),
  );
  const label = h(
    "label",
    { class: "row" },
    "Is this",
    select(options, choice.label, (label) => choose({ label }), { "aria-label": "Class" }),
  );
  const purpose = live(
    () => choice.by,
    (by) => PURPOSES[by],
    signal,
  );
  return [
    heading(
      "Review",
      purpose,
      label,
      segments("Queue", QUEUES, choice.by, (by) => choose({ by })),
    ),
    precision(signal),
    grid.element,
  ];
}

/** @param {Estimate} found */
function interval({ low, high }) {
  if (low === 0 && high === 1) return "";
  return low === high ? "exactly" : `${percent(low)} to ${percent(high)}`;
}

/** @param {AbortSignal} signal */
function precision(signal) {
  const aims = ["0.7", "0.8", "0.9", "0.95"].map(
    (value) => /** @type {[string, string]} */ ([value, percent(Number(value))]),
  );
  const setAim = (/** @type {string} */ value) => {
    choice.precision = value;
    changed();
  };
  const figure = (/** @type {Child} */ name, /** @type {string} */ value, note = "") =>
    h("div", { class: "figure" }, h("small", {}, name), h("p", {}, h("b", {}, value), " ", h("small", {}, note)));
  const draw = async () => {
    const aim = Number(choice.precision);
    const found = await call("precision", { label: choice.label, precision: aim }, signal);
    const [{ label }, inUse] = [choice, state.thresholds[choice.label]];
    const set = (/** @type {number | null} */ threshold) => () =>
      call("set_threshold", { label, threshold }).then(refresh);
    const use =
      found.threshold === null || found.threshold === inUse
        ? inUse !== undefined &&
          button(`✓ ${inUse.toFixed(2)} in use`, set(null), { title: "Let every detection count in the results again" })
        : button("Use for results", set(found.threshold));
    return [
      figure("Answered", number(found.yes + found.no + found.unsure), `of ${number(found.detections)}`),
      figure("Precision", percent(found.precision), interval(found)),
      figure(
        ["Threshold for ", select(aims, choice.precision, setAim, { "aria-label": "Precision wanted" })],
        found.threshold?.toFixed(2) ?? "–",
        found.threshold === null ? "" : `keeps ${number(found.kept ?? 0)}`,
      ),
      use,
      h("small", { class: "grow" }, found.advice),
    ];
  };
  const sources = state.tables.map((name) => /** @type {[string, string]} */ ([name, name]));
  const source =
    sources.length > 1 &&
    select(sources, state.settings.detections, (detections) => call("configure", { detections }).then(refresh), {
      "aria-label": "Whose detections",
    });
  return h(
    "section",
    { class: "panel figures", "aria-label": "Precision" },
    live(() => [choice, state.answers.revision, state.thresholds], draw, signal),
    source,
    h(
      "a",
      {
        href: fileAddress(`detections/${state.settings.detections}.tsv`),
        download: "",
        title: "Download every detection, with no answer applied",
      },
      "Download",
    ),
  );
}
