/** A clip in a grid, with its answer. */

import { h } from "../lib/dom.js";
import { position, verdictText } from "../lib/format.js";
import { save, saving } from "../lib/saving.js";
import { Clip, placeOf } from "./clip.js";
import { button, iconButton } from "./controls.js";

/** @typedef {{answer: (verdict: string) => void, other: () => void, around: () => void}} Actions */

export class Tile {
  /** @type {string[]} The verdicts on their way there. */
  unsaved = [];
  /** The other class that it was said to be. */
  other = "";

  /** @param {Row} row @param {Actions} actions @param {AbortSignal} signal */
  constructor(row, actions, signal) {
    this.row = row;
    /** The verdict that is on disk. */
    this.saved = row.verdict;
    this.clip = new Clip(row, 360, 200, signal);
    this.badge = h("span", { class: "badge" });
    this.clip.element.append(this.badge);
    this.clip.element.addEventListener("click", () => this.clip.toggle());
    // The grid's keys do what these do, so Tab passes over them.
    const quiet = { tabindex: -1, onmousedown: (/** @type {Event} */ event) => this.#takeFocus(event) };
    const choices = Object.entries({ yes: "Yes", no: "No", unsure: "Unsure" }).map(([verdict, words]) =>
      button(words, () => actions.answer(verdict), quiet),
    );
    const score = row.confidence === null ? "" : row.confidence.toFixed(2);
    this.words = `${row.filename} at ${position(row.onset)}${score && `, score ${score}`}`;
    this.element = h(
      "div",
      { class: "tile", role: "group", tabindex: -1 },
      this.clip.element,
      h("div", { class: "caption", title: this.words }, placeOf(row), h("b", {}, score)),
      h(
        "div",
        { class: "choices" },
        choices,
        button("Other", actions.other, quiet),
        iconButton("around", "Surroundings", actions.around, quiet),
      ),
    );
    this.show();
  }

  get verdict() {
    return this.unsaved.at(-1) ?? this.saved;
  }

  /** @param {Event} event */
  #takeFocus(event) {
    event.preventDefault();
    this.element.focus();
  }

  show() {
    const answer = this.other && this.verdict === "no" ? `→ ${this.other}` : verdictText(this.verdict);
    const words = !this.unsaved.length ? answer : saving.failure ? `${answer} · not saved` : `${answer} · saving`;
    this.badge.textContent = words;
    this.element.dataset.verdict = !this.unsaved.length ? this.saved : saving.failure ? "failed" : "saving";
    this.element.ariaLabel = `${this.words}: ${words || "not answered"}`;
  }
}

/**
 * Save one verdict for some tiles, as one step to undo. With `other`, they are also labelled as that class.
 * @param {Tile[]} tiles @param {string} verdict @param {string} [other]
 */
export async function answer(tiles, verdict, other = "") {
  const add = tiles.map(({ row }) => ({ ...row, verdict }));
  if (other)
    add.push(...tiles.map(({ row }) => ({ ...row, label: other, verdict: "yes", confidence: null, columns: null })));
  const remove = tiles.filter((tile) => tile.other).map((tile) => ({ ...tile.row, label: tile.other }));
  for (const tile of tiles) {
    tile.other = other;
    tile.unsaved.push(verdict);
    tile.show();
  }
  const saved = await save(tiles.length > 1 ? `${tiles.length} answers` : "an answer", "change", { add, remove });
  for (const tile of tiles) {
    tile.unsaved.shift();
    if (saved) tile.saved = verdict;
    tile.show();
  }
}
