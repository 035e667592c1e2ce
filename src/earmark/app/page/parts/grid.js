/** Clips to answer from the keyboard, a page at a time. */

import { call, messageOf, wasAborted } from "../lib/api.js";
import { ask, showFailure } from "../lib/dialogs.js";
import { fill, h, onPageKey } from "../lib/dom.js";
import * as player from "../lib/player.js";
import { saving } from "../lib/saving.js";
import { state, watch } from "../lib/store.js";
import { Ahead } from "./ahead.js";
import { button, checkbox, classInput, field, key, select } from "./controls.js";
import { showSurroundings } from "./surroundings.js";
import { answer, Tile } from "./tile.js";

const COLUMNS = 4;
export const PAGE = 12;
const CEILINGS_KHZ = [12, 8, 4, 2, 1];
/** @type {Map<string, string>} The highest frequency that was chosen for each class. */
const ceilings = new Map();
let playsOnArrival = true;
let usingKeys = false;
addEventListener("keydown", () => (usingKeys = true));
addEventListener("pointerdown", () => (usingKeys = false));

/** Until one is chosen, it lies a little above the boxes drawn around the class. @param {Row[]} rows */
async function ceilingFor(rows) {
  if (rows.every((row) => row.band)) return "Infinity";
  const chosen = ceilings.get(rows[0].label);
  if (chosen) return chosen;
  const highest = (await call("highest", { label: rows[0].label })) ?? Infinity;
  return String(1000 * (CEILINGS_KHZ.findLast((khz) => 1000 * khz > 1.25 * highest) ?? Infinity));
}

export class Grid {
  /** @type {Tile[]} */
  tiles = [];
  /** @type {Row[]} Clips that were passed over, and are not offered again during this visit. */
  skipped = [];
  at = 0;
  #page = new AbortController();
  /** @type {Ahead | null} */
  #ahead = null;

  /**
   * @param {(skip: Row[]) => Promise<Row[]>} fetchPage @param {() => Child} finished @param {AbortSignal} signal
   * @param {() => boolean} isSlow whether to fetch each page while the one before is answered
   */
  constructor(fetchPage, finished, signal, isSlow = () => false) {
    this.isSlow = isSlow;
    this.fetchPage = fetchPage;
    this.finished = finished;
    this.signal = signal;
    this.board = h("div", { class: "grid", role: "group", "aria-label": "Clips" });
    this.tally = h("span", { class: "muted", role: "status" });
    this.next = button(["Next page", key("Enter")], () => this.turn());
    const sound = checkbox("Autoplay", {
      checked: playsOnArrival,
      onchange: () => (playsOnArrival = !playsOnArrival),
    });
    const hints = Object.entries({ Y: "yes", N: "no", U: "unsure", O: "other", S: "around", Space: "play" });
    const heights = CEILINGS_KHZ.map((khz) => /** @type {[string, string]} */ ([`${khz}000`, `Up to ${khz} kHz`]));
    this.ceiling = select([["Infinity", "Whole band"], ...heights], "", (hertz) => this.#setCeiling(hertz), {
      "aria-label": "Frequencies to show",
    });
    this.footer = h(
      "div",
      { class: "row spread" },
      h(
        "div",
        { class: "row hints" },
        hints.map(([name, words]) => h("span", {}, h("kbd", {}, name), words)),
      ),
      h("div", { class: "row" }, this.ceiling, sound, this.tally, this.next),
    );
    this.element = h("div", { class: "answering" }, this.board, this.footer);
    onPageKey(this.#keys(), signal);
    watch(
      () => state.answers.revision,
      () => this.#readVerdicts().catch(showFailure),
      signal,
    );
    watch(
      () => [saving.failure, saving.waiting()],
      () => this.#show(),
      signal,
    );
    signal.addEventListener("abort", () => this.#leavePage());
    void this.load();
  }

  #keys() {
    const onTile = (/** @type {() => unknown} */ action) => () => this.tiles.length && action();
    return {
      y: onTile(() => this.answer("yes")),
      n: onTile(() => this.answer("no")),
      u: onTile(() => this.answer("unsure")),
      o: onTile(() => this.askOther()),
      s: onTile(() => this.showAround()),
      " ": onTile(() => this.tiles[this.at].clip.toggle()),
      "Shift+y": () => this.answerRest("yes"),
      "Shift+n": () => this.answerRest("no"),
      Enter: onTile(() => this.turn()),
      ArrowLeft: () => this.go(this.at - 1),
      ArrowRight: () => this.go(this.at + 1),
      ArrowUp: () => this.go(this.at - COLUMNS),
      ArrowDown: () => this.go(this.at + COLUMNS),
    };
  }

  /** Begin again, since the choice of clips has changed. */
  restart() {
    [this.skipped, this.#ahead] = [[], null];
    void this.load();
  }

  async turn() {
    this.skipped.push(...this.tiles.filter((tile) => !tile.verdict || tile.row.verdict).map((tile) => tile.row));
    await this.load();
    if (playsOnArrival && this.at === 0) this.tiles[0]?.clip.play();
  }

  #leavePage() {
    this.#page.abort();
    player.stop();
  }

  /** Fetch a page, once the answers to the last one are saved, since they decide what it holds. */
  async load() {
    this.#leavePage();
    const { signal } = (this.#page = new AbortController());
    const ahead = this.#ahead;
    [this.tiles, this.#ahead, this.board.ariaBusy] = [[], null, "true"];
    this.#show();
    try {
      await saving.last;
      const rows = (await ahead?.take()) ?? (await this.fetchPage(this.skipped));
      const ceiling = await ceilingFor(rows);
      signal.throwIfAborted();
      [this.ceiling.value, this.ceiling.hidden] = [ceiling, rows.every((row) => row.band)];
      const actions = { answer: this.answer.bind(this), other: () => this.askOther(), around: () => this.showAround() };
      this.tiles = rows.map((row) => new Tile(row, actions, signal));
      this.tiles.forEach((tile, at) => tile.element.addEventListener("focusin", () => this.#mark(at)));
      fill(this.board, rows.length ? this.tiles.map((tile) => tile.element) : this.finished());
      this.#mark(0);
      // Someone who is working through the choices above the grid by keyboard keeps their place.
      if (!(usingKeys && document.activeElement?.matches("select, input"))) this.tiles[0]?.element.focus();
    } catch (error) {
      if (wasAborted(error)) return;
      fill(
        this.board,
        h(
          "p",
          { class: "notice bad", role: "alert" },
          messageOf(error),
          button("Try again", () => this.load()),
        ),
      );
    }
    [this.board.ariaBusy, this.footer.hidden] = ["false", !this.tiles.length];
    this.#show();
    await this.#drawClips();
    if (!signal.aborted && this.tiles.length && this.isSlow()) this.#lookAhead();
  }

  #lookAhead() {
    const { tiles } = this;
    const skip = [...this.skipped, ...tiles.map((tile) => tile.row)];
    this.#ahead = new Ahead(
      () => tiles.map((tile) => tile.saved),
      () => this.fetchPage(skip),
    );
    this.#show();
  }

  async #drawClips() {
    const [{ tiles }, { signal }] = [this, this.#page];
    await Promise.all(tiles.map((tile) => tile.clip.load(signal, Number(this.ceiling.value))));
    if (!signal.aborted) for (const tile of tiles) tile.clip.prepare();
  }

  /** @param {string} hertz */
  #setCeiling(hertz) {
    ceilings.set(this.tiles[0]?.row.label, hertz);
    void this.#drawClips();
    if (!usingKeys) this.tiles[this.at]?.element.focus();
  }

  /** @param {number} at */
  #mark(at) {
    this.at = at;
    this.tiles.forEach((tile, place) => (tile.element.tabIndex = place === at ? 0 : -1));
  }

  /** @param {number} at */
  go(at) {
    const tile = this.tiles[at];
    if (!tile) return;
    tile.element.focus();
    if (playsOnArrival) tile.clip.play();
  }

  /** Answer the present clip, and go to the next that has no answer. @param {string} verdict @param {string} [other] */
  answer(verdict, other) {
    void answer([this.tiles[this.at]], verdict, other);
    const open = this.tiles.flatMap((tile, at) => (tile.verdict ? [] : [at]));
    if (open.length) this.go(open.find((at) => at > this.at) ?? open[0]);
    else if (this.tiles[this.at + 1]?.row.verdict) this.go(this.at + 1);
    else player.stop();
  }

  /** @param {string} verdict */
  answerRest(verdict) {
    const rest = this.tiles.filter((tile) => !tile.verdict);
    if (rest.length) void answer(rest, verdict);
  }

  askOther() {
    const { label } = this.tiles[this.at].row;
    ask("What is it instead?", field("Class", [...classInput()]), "Save", (values) => {
      const other = String(values.get("label")).trim();
      // The dialog gives the focus back as it closes, so the grid moves on after that.
      setTimeout(() => (other === label ? this.answer("yes") : this.answer("no", other)));
    });
  }

  showAround() {
    player.stop();
    const { row } = this.tiles[this.at];
    const high = row.band ? 3 * row.band[1] : Number(this.ceiling.value);
    showSurroundings(row, high, (verdict) => this.answer(verdict), this.#page.signal).catch(showFailure);
  }

  /** Take up what an undo, another tab or a spreadsheet has changed. */
  async #readVerdicts() {
    const { tiles } = this;
    if (!tiles.length) return;
    const { revision, verdicts } = await call("verdicts", { rows: tiles.map((tile) => tile.row) }, this.signal);
    if (revision >= saving.revision) tiles.forEach((tile, at) => (tile.saved = verdicts[at]));
    this.#show();
  }

  #show() {
    const answered = this.tiles.filter((tile) => tile.verdict).length;
    for (const tile of this.tiles) tile.show();
    this.tally.textContent = this.tiles.length ? `${answered} of ${this.tiles.length}` : "Choosing clips…";
    this.next.classList.toggle("primary", answered > 0 && answered === this.tiles.length);
    void this.#ahead?.renew(this.#page.signal);
  }
}
