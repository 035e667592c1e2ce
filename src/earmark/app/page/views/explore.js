/** The card's sounds in groups, for starting with no example. */

import { call } from "../lib/api.js";
import { ask } from "../lib/dialogs.js";
import { h, onKey, route } from "../lib/dom.js";
import { count, percent, position } from "../lib/format.js";
import * as player from "../lib/player.js";
import { save } from "../lib/saving.js";
import { isRunning, live, searchFor, state } from "../lib/store.js";
import { Clip, placeOf } from "../parts/clip.js";
import { button, checkbox, classInput, empty, field, heading, linkButton } from "../parts/controls.js";
import { start, taskStatus } from "../parts/tasks.js";

const SHOWN = 6;

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export function explore(_, signal) {
  signal.addEventListener("abort", player.stop);
  const facts = () => ({ made: state.results["groups.json"], busy: isRunning("explore") });
  const again = live(
    facts,
    ({ made, busy }) => made > 0 && button("Group again", () => start("explore"), { disabled: busy }),
    signal,
  );
  const draw = async (/** @type {ReturnType<typeof facts>} */ { made, busy }, /** @type {AbortSignal} */ shown) => {
    if (made)
      return [taskStatus("explore", shown), (await call("groups", {}, shown)).map((group) => row(group, shown))];
    const words =
      "earmark listens to the whole card once and sorts what it hears into groups. Name a group, and it finds more like it.";
    const actions = [
      button("Group the sounds", () => start("explore"), { class: "primary" }),
      linkButton("Draw a box around one instead", route("listen")),
    ];
    return empty("explore", "What is on this card?", words, taskStatus("explore", shown), !busy && actions);
  };
  return [
    heading("Explore", "Groups of like sounds. Play a few, and name the group that is yours.", again),
    live(facts, draw, signal),
  ];
}

/** @param {Group} group @param {AbortSignal} signal */
function row({ name, share, sites, steady, examples }, signal) {
  const title = share === null ? "The rarest sounds" : name[0].toUpperCase() + name.slice(1).replace(/-0*/, " ");
  const shown = share === null ? examples : examples.slice(0, SHOWN);
  const where = sites.length > 2 ? count(sites.length, "site") : sites.join(" and ");
  const facts = [share !== null && `${percent(share)} of the time`, steady && "steady", where];
  const action =
    share !== null &&
    button("Name this group…", () => askName(shown, signal), { "aria-label": `Name ${title.toLowerCase()}` });
  const head = h(
    "div",
    { class: "row" },
    h("h2", {}, title),
    h("span", { class: "muted grow" }, facts.filter(Boolean).join(" · ")),
    action,
  );
  const clips = strip(shown, signal, (example) =>
    h(
      "a",
      {
        class: "caption",
        href: route("listen", { name: example.filename, onset: example.onset, offset: example.offset }),
        title: example.filename,
      },
      placeOf(example),
    ),
  );
  return h("section", { class: "panel stack", "aria-label": title }, head, clips);
}

/**
 * Clips that play when pressed, and are drawn once they are near the screen.
 * @param {Row[]} rows @param {AbortSignal} signal @param {(row: Row, at: number) => Child} caption
 */
function strip(rows, signal, caption) {
  const clips = rows.map((each) => new Clip(each, 240, 140, signal));
  const buttons = clips.map((clip, at) => {
    const words = `Play ${rows[at].filename} at ${position(rows[at].onset)}`;
    const element = button(clip.element, () => clip.toggle(), { class: "bare", "aria-label": words });
    const go = (/** @type {number} */ to) => () => {
      buttons[to]?.focus();
      clips[to]?.play();
    };
    element.addEventListener("keydown", (event) => onKey(event, { ArrowLeft: go(at - 1), ArrowRight: go(at + 1) }));
    return element;
  });
  const element = h(
    "div",
    { class: "examples" },
    rows.map((each, at) => h("div", {}, buttons[at], caption(each, at))),
  );
  const sight = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    sight.disconnect();
    for (const clip of clips) void clip.load(signal).then(() => clip.prepare());
  });
  sight.observe(element);
  return element;
}

/** Only the clips that the user confirms become labels. @param {Row[]} examples @param {AbortSignal} signal */
function askName(examples, signal) {
  const choices = strip(examples, signal, (_, at) =>
    checkbox(`Clip ${at + 1}`, { name: "clip", value: at, checked: true }),
  );
  const fields = [
    field("Class", [...classInput()]),
    h("p", { class: "muted" }, "Untick any that is not this sound. The rest become its first examples."),
    choices,
  ];
  ask("Name this group", fields, "Save and find more", async (values) => {
    const label = String(values.get("label")).trim();
    const add = values
      .getAll("clip")
      .map((at) => ({ ...examples[Number(at)], label, verdict: "yes", confidence: null, columns: null }));
    if (!add.length) throw new Error("Tick at least one clip.");
    if (await save("naming a group", "change", { add, remove: [] })) await searchFor(label);
  });
}
