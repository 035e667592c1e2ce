/** Turning a spectrogram's selection into labels. */

import { ask } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { position, verdictText } from "../lib/format.js";
import { save } from "../lib/saving.js";
import { classNames, searchFor } from "../lib/store.js";
import { button, checkbox, classInput, field, key, segments } from "./controls.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

let lastLabel = "";

export class Editor {
  element = h("section", { class: "panel stack editor", "aria-label": "Selection" });

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    viewer.editor = this;
    this.show();
  }

  keys() {
    const { viewer } = this;
    return {
      i: () => this.select([viewer.place, Math.max(viewer.selection?.offset ?? 0, this.#after(viewer.place))], null),
      o: () => this.select([viewer.selection?.onset ?? viewer.port.view.start, viewer.place], null),
      j: () => this.step(1),
      k: () => this.step(-1),
      Enter: () => this.element.querySelector("input")?.select(),
      Delete: () => this.remove(),
      Backspace: () => this.remove(),
      Escape: () => viewer.pick(null),
    };
  }

  /** @param {number} time */
  #after(time) {
    return Math.min(this.viewer.port.duration, time + this.viewer.port.seconds / 100);
  }

  /** @param {number[]} times @param {number[] | null} band */
  select(times, band) {
    this.viewer.picked = null;
    this.viewer.reshape(times, band);
    this.show();
  }

  /** Go to the next event in time, or the one before. @param {1 | -1} way */
  step(way) {
    const { viewer } = this;
    const rows = viewer.rows.toSorted((a, b) => way * (a.onset - b.onset));
    const at = rows.findIndex((row) => viewer.isPicked(row));
    const row = at >= 0 ? rows[at + 1] : rows.find((each) => way * (each.onset - viewer.place) >= 0);
    if (row) viewer.goTo(row);
  }

  /** A label's new edges are saved at once. A detection's stay a selection until it is named. */
  reshaped() {
    const { picked, selection } = this.viewer;
    if (picked?.verdict && selection)
      void this.#put(
        { ...picked, ...selection, confidence: null, columns: picked.confidence === null ? picked.columns : null },
        "moving a label",
      );
    else {
      if (picked) lastLabel = picked.label;
      this.viewer.picked = null;
      this.show();
    }
  }

  /** Save a row in place of the label that is picked, if one is. @param {Row} row @param {string} what @param {Row[]} [more] */
  #put(row, what, more = []) {
    const remove = this.viewer.picked?.verdict ? [this.viewer.picked] : [];
    this.viewer.pick(row);
    return save(what, "change", { add: [row, ...more], remove });
  }

  /** Say that the selection is of a class. A detection of another class is thereby wrong. @param {string} label */
  name(label) {
    const { picked, selection } = this.viewer;
    if (!selection) return Promise.resolve(false);
    lastLabel = label;
    const isGuess = picked !== null && picked.confidence !== null;
    const kept = picked && (picked.label === label || !isGuess) ? picked : { confidence: null, columns: null };
    const wrong = isGuess && picked.label !== label ? [{ ...picked, verdict: "no" }] : [];
    const saved = this.#put(
      { ...kept, ...selection, label, verdict: "yes" },
      picked?.verdict ? "renaming a label" : "a label",
      wrong,
    );
    this.viewer.canvas.focus();
    return saved;
  }

  remove() {
    const { picked } = this.viewer;
    if (picked?.verdict) void save("deleting a label", "change", { add: [], remove: [picked] });
    this.viewer.pick(null);
    this.viewer.canvas.focus();
  }

  show() {
    const { picked, selection } = this.viewer;
    const check = button("Mark as checked…", () => this.askChecked(), { class: selection && "plain" });
    const remove = picked?.verdict && button("Delete", () => this.remove());
    if (!selection) {
      const words = [
        "Drag a box around a sound to hear it and name it, or press ",
        h("kbd", {}, "I"),
        " and ",
        h("kbd", {}, "O"),
        " at its start and end. Name it “ignore” to leave it out of training and levels.",
      ];
      fill(
        this.element,
        h("h2", {}, "Nothing is selected"),
        h("p", { class: "muted" }, words),
        h("div", { class: "row" }, check),
      );
    } else if (picked?.verdict === "checked") {
      fill(
        this.element,
        h("h2", {}, `Checked for ${picked.label || "every class"}`),
        this.#edges(selection),
        h("div", { class: "row" }, remove),
      );
    } else {
      const reject =
        picked && !picked.verdict && button("Wrong", () => this.#put({ ...picked, verdict: "no" }, "an answer"));
      const title = !picked
        ? "Selection"
        : picked.verdict === "yes"
          ? "Label"
          : picked.verdict
            ? `Answered ${verdictText(picked.verdict)}`
            : "Detection";
      fill(
        this.element,
        h("div", { class: "row spread" }, h("h2", {}, title), !picked && check),
        this.#naming(reject, remove),
        this.#edges(selection),
      );
    }
  }

  /** @param {Child[]} more */
  #naming(...more) {
    const { picked } = this.viewer;
    const [input, names] = classInput(picked?.label ?? lastLabel);
    Object.assign(input, { placeholder: "Class", ariaLabel: "Class", pattern: ".*\\S.*" });
    input.addEventListener("keydown", (event) => event.key === "Escape" && this.viewer.canvas.focus());
    const findMore = async () => {
      const label = input.value.trim();
      if (input.reportValidity() && (await this.name(label))) await searchFor(label);
    };
    const submit = h("button", { class: "primary" }, picked?.verdict === "yes" ? "Rename" : "Save label", key("Enter"));
    const form = h("form", { class: "row" }, input, names, submit, button("Find more like it", findMore), more);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.name(input.value.trim());
    });
    return form;
  }

  /** The selection's edges as numbers to type. @param {Span} span */
  #edges({ onset, offset, band }) {
    const { duration, top } = this.viewer.port;
    const values = { "Start (s)": onset, "End (s)": offset, "Low (Hz)": band?.[0], "High (Hz)": band?.[1] };
    const inputs = Object.values(values).map((value, at) =>
      h("input", { type: "number", step: "any", min: 0, max: at < 2 ? duration : top, value }),
    );
    const row = h(
      "div",
      { class: "row edges" },
      Object.keys(values).map((words, at) => field(words, inputs[at])),
    );
    row.addEventListener("change", () => {
      const [start, end, low, high] = inputs.map((input) => input.valueAsNumber);
      if (!inputs.every((input) => input.reportValidity()) || !(start < end)) return;
      this.viewer.reshape([start, end], low || high ? [low || 0, high || top] : null);
      // Once Tab has moved on, so that the keyboard's place is kept.
      if (this.viewer.picked) setTimeout(() => this.reshaped());
    });
    return row;
  }

  askChecked() {
    const { selection, recording, port } = this.viewer;
    const spans = {
      selection: selection && [selection.onset, selection.offset],
      view: [port.view.start, port.view.stop],
      whole: [0, recording.duration],
    };
    const words = { selection: "The selection", view: "All in view", whole: "The whole recording" };
    const choices = /** @type {(keyof typeof spans)[]} */ (Object.keys(spans)).filter((name) => spans[name]);
    let where = choices[0];
    const every = checkbox("Every class", { name: "every", checked: true });
    const some = h(
      "div",
      { class: "choices-list", hidden: true },
      classNames().map((label) => checkbox(label, { name: "label", value: label })),
    );
    every.addEventListener("change", () => (some.hidden = !some.hidden));
    const fields = [
      h(
        "p",
        { class: "muted" },
        "This says that every sound of these classes here has a label, so that training can learn from the rest that it is not them.",
      ),
      segments(
        "Stretch",
        choices.map((name) => [name, words[name]]),
        where,
        (name) => (where = /** @type {typeof where} */ (name)),
      ),
      every,
      some,
    ];
    ask("Mark as checked", fields, "Mark as checked", (values) => {
      const [onset, offset] = spans[where] ?? [];
      const labels = values.has("every") ? [""] : values.getAll("label");
      if (!labels.length) throw new Error("Choose at least one class.");
      const add = labels.map((label) => ({ filename: recording.name, onset, offset, label, verdict: "checked" }));
      void save(`checking ${position(onset)} to ${position(offset)}`, "change", { add, remove: [] });
      this.viewer.pick(null);
    });
  }
}
