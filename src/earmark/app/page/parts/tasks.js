/** Long work, which runs apart from the page: starting it, its progress, and how it ended. */

import { call, messageOf } from "../lib/api.js";
import { toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { length, percent } from "../lib/format.js";
import { live, refresh, state, taskOf, watch } from "../lib/store.js";
import { button, iconButton } from "./controls.js";

/** @type {Record<string, [string, string]>} What each kind is called while it runs, and once it is done. */
const TITLES = {
  index: ["Getting ready to search", "The card is ready to search."],
  explore: ["Grouping sounds", "The groups are ready."],
  train: ["Training", "The model is trained."],
  detect: ["Running the model", "The detections are ready."],
  detections: ["Reading detections", "The detections are ready."],
  summary: ["Summarising", "The summary is ready."],
  levels: ["Measuring levels", "The levels are ready."],
  report: ["Writing the report", "The report is ready."],
};

/** @type {Record<string, string | undefined>} Plainer words for some stages. */
const STAGES = {
  Examining: "Looking through the files",
  Indexing: "Listening to the card",
  Features: "Listening to your examples",
  Decoys: "Making other sounds to learn from",
};

/** Make a call that starts a task. @param {keyof Calls} name @param {object} [values] */
export async function start(name, values = {}) {
  await call(name, values);
  await refresh();
}

/** @param {"cancel" | "dismiss"} name @param {string} kind */
function order(name, kind) {
  return () => call(name, { kind }).then(refresh);
}

/** @param {string[]} notices */
function notes(notices) {
  const all = notices.map((each) => h("p", {}, messageOf(each)));
  return all.length > 2 ? h("details", {}, h("summary", {}, `${all.length} notes on this run`), all) : all;
}

/** Say when a task ends, wherever the user is by then. */
export function announceTasks() {
  const ended = () => state.tasks.filter((task) => task.state !== "running");
  // One that the command started may have failed before the page was open.
  const told = new Set(ended().flatMap((task) => (task.state === "failed" ? [] : [task.id])));
  watch(ended, (tasks) => {
    for (const { id, kind, state: how, message } of tasks.filter((task) => !told.has(task.id))) {
      told.add(id);
      if (how === "failed") toast(`${TITLES[kind][0]} failed. ${messageOf(message)}`, "bad");
      else toast(how === "done" ? TITLES[kind][1] : "Cancelled.");
    }
  });
}

export function runningTasks() {
  const kinds = () => state.tasks.filter((task) => task.state === "running").map((task) => task.kind);
  return live(kinds, (running, shown) => running.map((kind) => progress(kind, shown)));
}

/** A task's progress while it runs, then why it failed or what it had to say. @param {string} kind @param {AbortSignal} signal */
export function taskStatus(kind, signal) {
  const draw = (/** @type {unknown} */ _, /** @type {AbortSignal} */ shown) => {
    const task = taskOf(kind);
    if (task?.state === "running") return progress(kind, shown);
    if (!task || (task.state !== "failed" && !task.notices.length)) return null;
    const failed = task.state === "failed";
    const words = failed ? [h("b", {}, `${TITLES[kind][0]} failed. `), messageOf(task.message)] : notes(task.notices);
    return h(
      "div",
      { class: `notice ${failed ? "bad" : ""}` },
      h("div", { class: "grow" }, words),
      iconButton("close", "Dismiss", order("dismiss", kind)),
    );
  };
  return live(() => [taskOf(kind)?.id, taskOf(kind)?.state], draw, signal);
}

/** @param {string} kind @param {AbortSignal} signal */
function progress(kind, signal) {
  const [title] = TITLES[kind];
  const [bar, words] = [h("progress", { "aria-label": title }), h("small", {})];
  const update = (/** @type {Task | undefined} */ task) => {
    if (!task) return;
    if (task.share === null) bar.removeAttribute("value");
    else bar.value = task.share;
    const left = task.seconds_left !== null && `${length(Math.ceil(task.seconds_left))} left`;
    const parts = [STAGES[task.stage] ?? (task.stage || "Starting"), task.share !== null && percent(task.share), left];
    words.textContent = task.stopping ? "Stopping…" : parts.filter(Boolean).join(" · ");
  };
  watch(() => taskOf(kind), update, signal);
  const cancel = button("Cancel", order("cancel", kind), {
    class: "plain",
    "aria-label": `Cancel ${title.toLowerCase()}`,
  });
  return h("div", { class: "task" }, h("div", { class: "row spread" }, h("b", {}, title), cancel), bar, words);
}
