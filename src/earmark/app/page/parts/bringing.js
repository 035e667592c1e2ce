/** Bringing labels, a model or another tool's detections into the project. Each is copied; the original stays as it is. */

import { call, messageOf, upload } from "../lib/api.js";
import { ask, inform, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { remember } from "../lib/saving.js";
import { refresh } from "../lib/store.js";
import { checkbox, field, select } from "./controls.js";
import { start } from "./tasks.js";

const ENCODINGS = {
  "": "Automatic",
  cp1252: "Western European",
  cp1250: "Central European",
  cp1257: "Baltic",
  cp1251: "Cyrillic",
  cp1253: "Greek",
  cp1254: "Turkish",
  "mac-roman": "Older Mac",
  gb18030: "Chinese, simplified",
  cp950: "Chinese, traditional",
  cp932: "Japanese",
  cp949: "Korean",
};

function readingFields() {
  const column = field("Column of labels", h("input", { name: "column", placeholder: "Automatic" }));
  const encoding = field("Encoding", select(Object.entries(ENCODINGS), "", undefined, { name: "encoding" }));
  const hint = h("small", {}, "Change these only if earmark asks, or if letters come out wrong.");
  return h("div", { class: "field" }, h("div", { class: "columns" }, column, encoding), hint);
}

/** @param {FormData} values */
function readAs(values) {
  return { column: values.get("column"), encoding: values.get("encoding") };
}

export function bringLabels() {
  const files = h("input", { type: "file", multiple: true });
  const hint = "Raven, Audacity, Praat or a table. Choose none to take the labels that lie beside the recordings.";
  ask(
    "Bring in labels",
    [
      field("Label files", files, hint),
      checkbox("Every sound of interest in those recordings is labelled", { name: "complete", checked: true }),
      readingFields(),
    ],
    "Bring in",
    async (values) => {
      const batch = files.files?.length ? await upload(files.files) : "";
      const { revision, rows, elsewhere, notes } = await call("bring_labels", {
        batch,
        ...readAs(values),
        complete: values.has("complete"),
      });
      remember(revision, "bringing in labels");
      await refresh();
      const rest = elsewhere ? ` Left out ${count(elsewhere, "row")} about recordings that are not on this card.` : "";
      const words =
        (rows ? `Brought in ${count(rows, "label")}.` : "Those files hold no labels that the project lacks.") + rest;
      if (notes.length) inform("Labels brought in", words, ...notes.map(messageOf));
      else toast(words);
    },
  );
}

export function bringModel() {
  const file = h("input", { type: "file", required: true, accept: ".earmark" });
  ask("Bring in a model", field("Model file", file, "A detector, as a .earmark file."), "Bring in", async () => {
    await call("bring_model", { batch: await upload(file.files ?? []) });
    await refresh();
  });
}

export function bringDetections() {
  const files = h("input", { type: "file", required: true, multiple: true });
  const hint = "From BirdNET, Raven, earmark or any table of timed events. They are guesses until you answer them.";
  ask(
    "Bring in detections",
    [field("Tables of detections", files, hint), readingFields()],
    "Bring in",
    async (values) => {
      await start("bring_detections", { batch: await upload(files.files ?? []), ...readAs(values) });
      location.hash = "review";
    },
  );
}
