/** A recording's spectrogram, of any length, with its events, a selection and a playhead. */

import { call, messageOf, wasAborted } from "../lib/api.js";
import { h, onKey } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import * as player from "../lib/player.js";
import { saving } from "../lib/saving.js";
import { state, watch } from "../lib/store.js";
import { addGestures } from "./gestures.js";
import { drawAxes, drawNames, drawRows, drawSelection, INK, MARGIN } from "./marks.js";
import { Picture } from "./picture.js";
import { Viewport } from "./viewport.js";

/** @typedef {{reshaped: () => void, show: () => void}} Editor what is told of the user's edits */

export class Viewer {
  static showsDetections = true;
  /** @type {Row[]} The labels, then the detections in view. */
  rows = [];
  /** @type {Span | null} */
  selection = null;
  /** @type {Row | null} The label or detection that the selection stands for. */
  picked = null;
  /** @type {Editor | null} */
  editor = null;
  /** @type {Span | null} A span that is marked, but not selected. */
  highlight = null;
  cursor = 0;
  /** @type {Picture | null} */
  picture = null;
  /** @type {Picture | null} The widest so far, which fills in while a pan waits for its picture. */
  backdrop = null;
  tone = { brightness: 0, contrast: 0 };
  /** Sends "move" when the view changes, and "rows" when the events or the one picked do. */
  news = new EventTarget();
  #frame = 0;
  #loading = false;
  #stale = false;

  /** @param {Recording} recording @param {AbortSignal} signal */
  constructor(recording, signal) {
    this.recording = recording;
    this.signal = signal;
    this.port = new Viewport(recording, () => {
      this.news.dispatchEvent(new Event("move"));
      this.redraw();
      void this.load();
    });
    const words = `Spectrogram of ${recording.name}. Arrow keys move, plus and minus zoom, and Space plays.`;
    this.canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": words });
    this.message = h("p", { class: "over", role: "status" });
    this.element = h("div", { class: "spectrogram" }, this.canvas, this.message);
    this.canvas.addEventListener("keydown", (event) => onKey(event, this.keys()));
    addGestures(this);
    const sizes = new ResizeObserver(() => this.#resize());
    sizes.observe(this.element);
    signal.addEventListener("abort", () => sizes.disconnect());
    signal.addEventListener("abort", player.stop);
    const facts = () => [state.answers.revision, state.detections?.version, state.card.found, state.settings.channel];
    watch(facts, () => this.load(), signal);
    watch(
      () => player.slowdownOf(this),
      () => this.redraw(),
      signal,
    );
  }

  keys() {
    const { port } = this;
    return {
      " ": () => this.togglePlaying(),
      ArrowLeft: () => this.moveCursor(-port.seconds / 100),
      ArrowRight: () => this.moveCursor(port.seconds / 100),
      "Shift+ArrowLeft": () => port.pan(-0.8, 0),
      "Shift+ArrowRight": () => port.pan(0.8, 0),
      ArrowUp: () => port.pan(0, 0.2),
      ArrowDown: () => port.pan(0, -0.2),
      "Shift+ArrowUp": () => port.zoomFrequency(0.5),
      "Shift+ArrowDown": () => port.zoomFrequency(2),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => port.showAll(),
    };
  }

  /** After the mouse has used a control, Space must still play, and not press that again. @param {HTMLElement} element */
  keepKeysAfterClicksIn(element) {
    element.addEventListener("click", (event) => event.detail && this.canvas.focus());
  }

  /** The cursor if it is in view, and otherwise the start of the view. */
  get place() {
    const { start, stop } = this.port.view;
    return this.cursor >= start && this.cursor <= stop ? this.cursor : start;
  }

  /** @param {number} seconds */
  moveCursor(seconds) {
    this.cursor = Math.min(this.port.duration, Math.max(0, this.place + seconds));
    this.port.reveal(this.cursor);
    this.redraw();
  }

  /** Zoom about the cursor, or else the middle. @param {number} factor */
  zoom(factor) {
    const { start, stop } = this.port.view;
    this.port.zoomTime(factor, this.place > start ? this.place : (start + stop) / 2);
  }

  /** Play the selection, or else from the cursor on; or stop, and leave the cursor there. */
  togglePlaying() {
    const { name: filename, duration: offset } = this.recording;
    const rest = { filename, onset: this.place < offset ? this.place : 0, offset, band: null };
    this.cursor = player.playhead(this) ?? this.cursor;
    player.toggle(this.selection ?? rest, this);
  }

  /** @param {Row | null} row */
  pick(row) {
    this.selection = this.picked = row;
    if (row) player.prepare(row);
    this.editor?.show();
    this.news.dispatchEvent(new Event("rows"));
    this.redraw();
  }

  /** Pick a row, and bring it into view. @param {Row} row */
  goTo(row) {
    this.port.reveal((this.cursor = row.onset));
    this.pick(row);
  }

  /** @param {Row} row */
  isPicked({ onset, offset, label }) {
    return (
      this.picked?.label === label && Math.abs(this.picked.onset - onset) + Math.abs(this.picked.offset - offset) < 1e-5
    );
  }

  /** Give the selection these edges, in either order. @param {number[]} times @param {number[] | null} band */
  reshape(times, band) {
    const [onset, offset] = times
      .map((time) => Number(time.toFixed(this.port.seconds > 1 ? 3 : 5)))
      .sort((a, b) => a - b);
    const [low, high] = (band ?? [0, 0]).map(Math.round).sort((a, b) => a - b);
    if (onset < offset) {
      this.selection = { filename: this.recording.name, onset, offset, band: low < high ? [low, high] : null };
    }
    this.redraw();
  }

  /** @param {Partial<Viewer["tone"]>} tone */
  setTone(tone) {
    const { brightness, contrast } = Object.assign(this.tone, tone);
    for (const picture of new Set([this.picture, this.backdrop])) picture?.paint(brightness, contrast);
    this.redraw();
  }

  /** Fetch the picture and the events of the view. While one is on its way, only the latest view waits its turn. */
  async load() {
    this.#stale = true;
    if (this.#loading || this.port.width <= 1) return;
    this.#loading = true;
    this.canvas.ariaBusy = "true";
    while (this.#stale && !this.signal.aborted) {
      this.#stale = false;
      try {
        await this.#loadView();
      } catch (error) {
        if (!wasAborted(error)) this.message.textContent = messageOf(error);
      }
    }
    this.#loading = false;
    this.canvas.ariaBusy = "false";
  }

  async #loadView() {
    const [{ view, width, height }, { name }] = [this.port, this.recording];
    const [picture, { labels, detections, hidden, revision }] = await Promise.all([
      Picture.fetch(name, view, width, height, this.signal),
      call("events", { name, start: view.start, stop: view.stop }, this.signal),
    ]);
    const { start, stop, ready } = picture.facts;
    const widest = this.backdrop?.facts;
    if (!widest || stop - start >= widest.stop - widest.start) this.backdrop = picture;
    [this.picture, this.rows] = [picture, [...labels, ...(Viewer.showsDetections ? detections : [])]];
    this.setTone({});
    // A label that an undo or another tab has taken away must not stay selected.
    const isCurrent = !saving.waiting() && revision >= saving.revision;
    if (isCurrent && this.picked?.verdict && !labels.some((row) => this.isPicked(row))) this.pick(null);
    this.news.dispatchEvent(new Event("rows"));
    const crowded =
      hidden && Viewer.showsDetections ? "Only the surest detections are shown. Zoom in for the rest." : "";
    this.message.textContent =
      ready < 1 ? `Drawing this long recording for the first time: ${percent(ready)}` : crowded;
    if (ready < 1) setTimeout(() => this.load(), 500);
  }

  #resize() {
    const { clientWidth, clientHeight } = this.element;
    [this.canvas.width, this.canvas.height] = [clientWidth * devicePixelRatio, clientHeight * devicePixelRatio];
    this.port.width = Math.max(1, clientWidth - MARGIN.left - MARGIN.right);
    this.port.height = Math.max(1, clientHeight - MARGIN.top - MARGIN.bottom);
    this.port.moved();
  }

  redraw() {
    if (!this.#frame) this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    const [pen, { port }, playhead] = [this.canvas.getContext("2d"), this, player.playhead(this)];
    if (!pen || port.width <= 1) return;
    if (playhead !== null && !this.selection) port.reveal(playhead);
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(MARGIN.left, MARGIN.top);
    drawAxes(pen, port);
    pen.rect(0, 0, port.width, port.height);
    pen.clip();
    for (const picture of new Set([this.backdrop, this.picture]))
      picture?.draw(pen, port.view, port.width, port.height);
    const names = drawRows(pen, port, this.rows);
    if (this.highlight) drawSelection(pen, port, this.highlight, false);
    if (this.selection) drawSelection(pen, port, this.selection, true);
    drawNames(pen, names);
    Object.assign(pen, { fillStyle: INK.playhead, globalAlpha: playhead === null ? 0.55 : 1 });
    pen.fillRect(port.x(playhead ?? this.cursor), 0, playhead === null ? 1 : 2, port.height);
    if (playhead !== null) this.redraw();
  }
}
