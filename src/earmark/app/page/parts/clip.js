/** One sound as a small spectrogram that plays. */

import { messageOf, wasAborted } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { length, number, position } from "../lib/format.js";
import * as player from "../lib/player.js";
import { watch } from "../lib/store.js";
import { Picture } from "./picture.js";

/** Return a span with a little of what comes before and after it. @param {Span} span @returns {Span} */
function withMargins({ filename, onset, offset, band }) {
  const margin = Math.max(0.02, (offset - onset) * 0.2, Math.min(0.4, (offset - onset) * 5));
  return { filename, onset: Math.max(0, onset - margin), offset: offset + margin, band };
}

/** A caption's words. A long name loses its start, which most recordings share. @param {Span} span */
export function placeOf({ filename, onset }) {
  return [h("span", {}, h("bdi", {}, filename.replace(/\.\w+$/, ""))), " ", position(onset, 0)];
}

export class Clip {
  /** @param {Span} span @param {number} width @param {number} height @param {AbortSignal} signal */
  constructor(span, width, height, signal) {
    this.span = span;
    this.heard = withMargins(span);
    this.canvas = h("canvas", { width, height, "aria-hidden": true });
    this.playhead = h("div", { class: "playhead", hidden: true });
    this.scale = h("span", { class: "scale" });
    this.element = h("div", { class: "thumb", "aria-busy": true }, this.canvas, this.scale, this.playhead);
    this.scaleText = "";
    watch(
      () => player.slowdownOf(this),
      (slowdown) => this.#showPlaying(slowdown),
      signal,
    );
  }

  /** Draw it. One without a band of its own is shown and played up to `ceiling` hertz. @param {AbortSignal} signal */
  async load(signal, ceiling = Infinity) {
    const { band } = this.span;
    this.heard.band = band ?? (ceiling < Infinity ? [0, ceiling] : null);
    const { filename, onset: start, offset: stop } = this.heard;
    const margin = band ? Math.max(band[1] - band[0], band[1] / 2) * 0.6 : 0;
    const wanted = {
      start,
      stop,
      low: band ? Math.max(0, band[0] - margin) : 0,
      high: band ? band[1] + margin : Math.min(ceiling, 1e9),
    };
    try {
      const picture = await Picture.fetch(filename, wanted, this.canvas.width, this.canvas.height, signal);
      this.heard.offset = Math.min(stop, picture.facts.duration);
      this.#draw(picture, { ...wanted, stop: this.heard.offset, high: Math.min(wanted.high, picture.facts.rate / 2) });
    } catch (error) {
      if (!wasAborted(error)) this.element.append(h("p", { class: "over" }, messageOf(error)));
    }
    this.element.ariaBusy = "false";
  }

  /** @param {Picture} picture @param {View} view */
  #draw(picture, view) {
    const [pen, { width, height }] = [this.canvas.getContext("2d"), this.canvas];
    if (!pen) return;
    picture.draw(pen, view, width, height);
    const x = (/** @type {number} */ time) => ((time - view.start) / (view.stop - view.start)) * width;
    const y = (/** @type {number} */ hertz) => ((view.high - hertz) / (view.high - view.low)) * height;
    const { onset, offset, band } = this.span;
    const [top, bottom] = band ? [y(band[1]), y(band[0])] : [-2, height + 2];
    Object.assign(pen, { strokeStyle: "#ffffffb0", lineWidth: 1.25 });
    pen.setLineDash([4, 4]);
    pen.strokeRect(x(onset), top, x(offset) - x(onset), bottom - top);
    this.scaleText = `${number(view.low / 1000, 1)}–${number(view.high / 1000, 1)} kHz · ${length(offset - onset)}`;
    this.scale.textContent = this.scaleText;
  }

  /** @param {number} slowdown */
  #showPlaying(slowdown) {
    this.scale.textContent = slowdown > 1 ? `${slowdown}× slower` : this.scaleText;
    const follow = () => {
      const [time, { onset, offset }] = [player.playhead(this), this.heard];
      this.playhead.hidden = time === null;
      if (time === null) return;
      this.playhead.style.left = `${(100 * (time - onset)) / (offset - onset)}%`;
      requestAnimationFrame(follow);
    };
    follow();
  }

  prepare() {
    player.prepare(this.heard);
  }

  play() {
    void player.play(this.heard, this);
  }

  toggle() {
    player.toggle(this.heard, this);
  }
}
