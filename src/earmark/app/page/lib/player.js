/** Playing a stretch of a recording. It is fetched in pieces, so that sound starts at once however long it is. */

import { callForArray } from "./api.js";
import { showFailure } from "./dialogs.js";
import { changed, state } from "./store.js";

const KEPT_PIECES = 30;
const AHEAD_S = 2;

/** @type {AudioContext | undefined} */
let context;
/** @type {Map<string, Promise<Arrays["sound"] & {bytes: ArrayBuffer}>>} */
const pieces = new Map();
/** @type {{owner: object, output: GainNode, span: Span, began: number, slowdown: number} | null} */
let playing = null;

/** @param {Span} span @param {number} start @param {number | null} gain the most, so that it never jumps up */
function piece({ filename, offset, band }, start, gain) {
  const values = { name: filename, start, stop: offset, band, gain };
  const key = JSON.stringify([values, state.card.version, state.settings.channel]);
  const found = pieces.get(key) ?? callForArray("sound", values);
  pieces.set(key, found);
  found.catch(() => pieces.delete(key));
  if (pieces.size > KEPT_PIECES) pieces.delete([...pieces.keys()][0]);
  return found;
}

/** Fetch the start of a span before it is asked for. @param {Span} span */
export function prepare(span) {
  void piece(span, span.onset, null);
}

/** Play a span, filtered to its band if it has one. @param {Span} span @param {object} owner what shows the playhead */
export async function play(span, owner) {
  stop();
  const audio = (context ??= new AudioContext({ sampleRate: 48000 }));
  const mine = { owner, span, output: audio.createGain(), began: Infinity, slowdown: 1 };
  mine.output.connect(audio.destination);
  playing = mine;
  changed();
  try {
    void audio.resume();
    let [start, gain, ends] = [span.onset, /** @type {number | null} */ (null), 0];
    for (let last = false; !last;) {
      const next = await piece(span, start, gain);
      if (playing !== mine) return;
      const begins = Math.max(ends, audio.currentTime);
      ends = begins + schedule(audio, mine.output, next, begins);
      mine.slowdown = next.slowdown;
      mine.began = begins - (start - span.onset) * next.slowdown;
      ({ stop: start, gain, last } = next);
      changed();
      await new Promise((wake) => setTimeout(wake, 1000 * (ends - audio.currentTime - (last ? -0.05 : AHEAD_S))));
    }
  } catch (error) {
    showFailure(error);
  }
  if (playing === mine) stop();
}

/**
 * Return how long the piece lasts.
 * @param {AudioContext} audio @param {AudioNode} output @param {{bytes: ArrayBuffer, rate: number}} piece @param {number} when
 */
function schedule(audio, output, { bytes, rate }, when) {
  const samples = new Float32Array(bytes);
  const buffer = audio.createBuffer(1, Math.max(1, samples.length), rate);
  buffer.copyToChannel(samples, 0);
  const source = new AudioBufferSourceNode(audio, { buffer });
  source.connect(output);
  source.start(when);
  return buffer.duration;
}

export function stop() {
  if (!playing) return;
  playing.output.disconnect();
  playing = null;
  changed();
}

/** Play, or stop if `owner` is playing. @param {Span} span @param {object} owner */
export function toggle(span, owner) {
  if (playing?.owner === owner) stop();
  else void play(span, owner);
}

/** Return how many times slower than life `owner` is playing, or 0 if it is not. @param {object} owner */
export function slowdownOf(owner) {
  return playing?.owner === owner ? playing.slowdown : 0;
}

/** Return the time in the recording that `owner` has reached, or null. @param {object} owner */
export function playhead(owner) {
  if (!context || playing?.owner !== owner) return null;
  const { span, began, slowdown } = playing;
  return Math.min(span.offset, span.onset + Math.max(0, context.currentTime - began) / slowdown);
}
