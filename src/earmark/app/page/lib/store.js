/** What the server last said of the project. It is asked again every second, so two tabs stay in step. */

import { call, messageOf, wasAborted } from "./api.js";
import { fill, h, route } from "./dom.js";

const changes = new EventTarget();

/** @type {State} */
export let state;
/** Why the server cannot be reached, or "". */
export let unreachable = "";
let asked = 0;
let heard = 0;

export async function refresh() {
  const turn = ++asked;
  try {
    const latest = await call("state");
    if (turn > heard) [state, heard, unreachable] = [latest, turn, ""];
  } catch (error) {
    unreachable = messageOf(error);
  }
  changed();
}

export async function keepRefreshing() {
  await refresh();
  const busy = state?.card.reading || state?.opening || state?.tasks.some((task) => task.state === "running");
  setTimeout(keepRefreshing, !busy ? 1000 : state.card.recordings ? 300 : 50);
}

/** Let every watcher look again. */
export function changed() {
  changes.dispatchEvent(new Event("change"));
}

/**
 * Call `react` now, and again whenever what `select` returns has changed, until `signal` ends.
 * @template Value
 * @param {() => Value} select @param {(value: Value) => unknown} react @param {AbortSignal} [signal]
 */
export function watch(select, react, signal) {
  let seen = "unseen";
  const look = () => {
    const value = select();
    if (seen === JSON.stringify(value)) return;
    seen = JSON.stringify(value);
    react(value);
  };
  changes.addEventListener("change", look, { signal });
  look();
}

/**
 * Return an element that is drawn again whenever what `select` returns has changed. A failure is shown in its place.
 * `draw` is given a signal that ends when what it drew is replaced.
 * @template Value
 * @param {() => Value} select @param {(value: Value, shown: AbortSignal) => Child | Promise<Child>} draw @param {AbortSignal} [signal]
 */
export function live(select, draw, signal) {
  const element = h("div", { class: "live" });
  let latest = new AbortController();
  signal?.addEventListener("abort", () => latest.abort());
  const redraw = async (/** @type {Value} */ value) => {
    latest.abort();
    const shown = (latest = new AbortController()).signal;
    try {
      const drawn = draw(value, shown);
      const children = drawn instanceof Promise ? await drawn : drawn;
      if (!shown.aborted) fill(element, children);
    } catch (error) {
      if (!shown.aborted && !wasAborted(error)) {
        fill(element, h("p", { class: "notice bad", role: "alert" }, messageOf(error)));
      }
    }
  };
  watch(select, redraw, signal);
  return element;
}

/** Return the running or the last task of a kind. @param {string} kind */
export function taskOf(kind) {
  return state.tasks.find((task) => task.kind === kind);
}

/** @param {string} kind */
export function isRunning(kind) {
  return taskOf(kind)?.state === "running";
}

/** Return the classes that have at least one example. */
export function taughtClasses() {
  return state.answers.classes.filter((each) => each.yes > 0 && !["ignore", "background"].includes(each.label));
}

/** Go to the search for a class that has just been given an example. @param {string} label */
export async function searchFor(label) {
  await refresh();
  location.hash = route("search", { label });
}

/** Return the name of every class, labelled or detected. */
export function classNames() {
  const all = [...state.answers.classes, ...(state.detections?.classes ?? [])];
  return [...new Set(all.map((each) => each.label))].sort();
}
