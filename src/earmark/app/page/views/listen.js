/** One recording, to hear and to label. */

import { call, messageOf } from "../lib/api.js";
import { h, onPageKey, route } from "../lib/dom.js";
import { date, length, number } from "../lib/format.js";
import { live, state } from "../lib/store.js";
import { empty, heading, iconButton, linkButton } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { eventList } from "../parts/events.js";
import { around } from "../parts/surroundings.js";
import { withTransport } from "../parts/transport.js";
import { Viewer } from "../parts/viewer.js";

const FIRST_VIEW_S = 30;
/** @type {{name: string, rate?: number, view?: View, tone?: Viewer["tone"]}} Where the user was, to come back to. */
let last = { name: "" };

/** @param {URLSearchParams} values @param {AbortSignal} signal */
export function listen(values, signal) {
  const draw = async (/** @type {boolean} */ any) => {
    if (!any) return nothing("No recordings yet", "They will be here once the card has been read.");
    const recording = await call("recording", { name: values.get("name") ?? last.name }, signal).catch(messageOf);
    if (typeof recording === "string") {
      if (!signal.aborted) last = { ...last, name: "" };
      return nothing("That cannot be opened", recording, linkButton("Choose a recording", route("card")));
    }
    const viewer = new Viewer(recording, signal);
    viewer.setTone(last.tone ?? {});
    const editor = new Editor(viewer);
    const parts = [
      top(recording),
      withTransport(viewer),
      h("div", { class: "below" }, editor.element, eventList(viewer)),
    ];
    const span = { onset: Number(values.get("onset")), offset: Number(values.get("offset")) };
    viewer.cursor = span.onset;
    viewer.port.show(span.offset ? around(span) : firstView(recording));
    if (span.offset) editor.select([span.onset, span.offset], null);
    signal.addEventListener(
      "abort",
      () => (last = { name: recording.name, rate: recording.rate, view: viewer.port.view, tone: viewer.tone }),
    );
    onPageKey({ ...viewer.keys(), ...editor.keys() }, signal);
    requestAnimationFrame(() => viewer.canvas.focus());
    return parts;
  };
  return [live(() => state.card.recordings > 0, draw, signal)];
}

/** @param {string} title @param {string} words @param {Child[]} actions */
function nothing(title, words, ...actions) {
  return [heading("Listen", "Hear a recording, and label it."), empty("listen", title, words, actions)];
}

/** Return where the user was, or the start of another recording at the same frequencies. @param {Recording} recording */
function firstView({ name, rate }) {
  const kept = rate === last.rate ? last.view : undefined;
  return kept && name === last.name ? kept : { ...kept, start: 0, stop: FIRST_VIEW_S };
}

/** @param {Calls["recording"]} recording */
function top({ name, start, duration, rate, previous, next }) {
  const facts = [start && date(start), length(duration), `${number(rate / 1000, 2)} kHz`].filter(Boolean).join(" · ");
  const open = (/** @type {string | null} */ other) => () => (location.hash = route("listen", { name: other ?? name }));
  return heading(
    name,
    facts,
    iconButton("previous", "Previous recording", open(previous), { disabled: !previous }),
    iconButton("next", "Next recording", open(next), { disabled: !next }),
  );
}
