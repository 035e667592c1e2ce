/** The next page of a search, ranked while this one is answered, since ranking a large card takes a moment. */

/** The most answers that a page may have been ranked without. */
const MOST_BEHIND = 6;

export class Ahead {
  /** @type {{verdicts: string[], rows: Promise<Row[] | null>}[]} The last ranking that ended, and any that runs. */
  #rankings = [];
  #isRunning = false;

  /** @param {() => string[]} verdicts those saved for this page's clips @param {() => Promise<Row[]>} fetchNext */
  constructor(verdicts, fetchNext) {
    this.verdicts = verdicts;
    this.fetchNext = fetchNext;
  }

  /** @param {{verdicts: string[]}} ranking */
  #behind(ranking) {
    return this.verdicts().filter((verdict, at) => verdict !== ranking.verdicts[at]).length;
  }

  /** Rank again, one ranking at a time, until the latest has every answer or `signal` ends. @param {AbortSignal} signal */
  async renew(signal) {
    const last = this.#rankings.at(-1);
    if (this.#isRunning || signal.aborted || (last && !this.#behind(last))) return;
    // A failure is shown when the page is turned, which then asks again.
    const ranking = { verdicts: this.verdicts(), rows: this.fetchNext().catch(() => null) };
    [this.#rankings, this.#isRunning] = [last ? [last, ranking] : [ranking], true];
    await ranking.rows;
    [this.#rankings, this.#isRunning] = [[ranking], false];
    await this.renew(signal);
  }

  /** Return the page that will be ready soonest and has nearly every answer, if there is one. */
  async take() {
    return this.#rankings.find((ranking) => this.#behind(ranking) <= MOST_BEHIND)?.rows;
  }
}
