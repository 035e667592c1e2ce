/** The controls around a spectrogram: playing, zooming, contrast and scrolling. */

import { h } from "../lib/dom.js";
import { length } from "../lib/format.js";
import { slowdownOf } from "../lib/player.js";
import { live } from "../lib/store.js";
import { button, icon, iconButton } from "./controls.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

/** Return a viewer between its toolbar and its scroll bar. @param {Viewer} viewer */
export function withTransport(viewer) {
  const { port } = viewer;
  const toolbar = h(
    "div",
    { class: "row toolbar" },
    live(
      () => slowdownOf(viewer),
      (slowdown) => playButton(viewer, slowdown),
      viewer.signal,
    ),
    zoomButtons("Time", (factor) => viewer.zoom(factor)),
    zoomButtons("Frequency", (factor) => port.zoomFrequency(factor)),
    iconButton("around", "Show the whole recording", () => port.showAll()),
    slider("Brightness", viewer.tone.brightness, (brightness) => viewer.setTone({ brightness })),
    slider("Contrast", viewer.tone.contrast, (contrast) => viewer.setTone({ contrast })),
  );
  const element = h("div", { class: "viewer" }, toolbar, viewer.element, scrollBar(viewer));
  viewer.keepKeysAfterClicksIn(element);
  return element;
}

/** @param {Viewer} viewer @param {number} slowdown */
function playButton(viewer, slowdown) {
  const words = slowdown ? [icon("stop"), "Stop"] : [icon("play"), "Play"];
  const note = h("span", { class: "muted grow", role: "status" }, slowdown > 1 && `${slowdown}× slower`);
  return [button(words, () => viewer.togglePlaying(), { class: "primary play" }), note];
}

/** @param {string} axis @param {(factor: number) => void} zoom */
function zoomButtons(axis, zoom) {
  return h(
    "div",
    { class: "row tight" },
    h("span", { class: "muted" }, axis),
    iconButton("minus", `Zoom out in ${axis.toLowerCase()}`, () => zoom(2)),
    iconButton("plus", `Zoom in in ${axis.toLowerCase()}`, () => zoom(0.5)),
  );
}

/** @param {string} words @param {number} value @param {(value: number) => void} set */
function slider(words, value, set) {
  const input = h("input", { type: "range", min: -1, max: 1, step: 0.05, value });
  input.addEventListener("input", () => set(input.valueAsNumber));
  return h("label", { class: "slider muted" }, words, input);
}

/** @param {Viewer} viewer */
function scrollBar({ port, news }) {
  const bar = h("input", { type: "range", class: "scrollbar", min: 0, step: "any", "aria-label": "Start of the view" });
  bar.addEventListener("input", () => port.show({ start: bar.valueAsNumber, stop: bar.valueAsNumber + port.seconds }));
  news.addEventListener("move", () => {
    [bar.max, bar.value] = [String(port.duration - port.seconds), String(port.view.start)];
    bar.ariaValueText = `${length(port.seconds)} from ${length(port.view.start)}`;
    bar.style.setProperty("--thumb", `${(100 * port.seconds) / port.duration}cqw`);
  });
  return h("div", { class: "scrolling" }, bar);
}
