/** The small things that every screen is made of. */

import { fileAddress } from "../lib/api.js";
import { h, svg } from "../lib/dom.js";
import { classNames } from "../lib/store.js";

const ICONS = {
  card: "M4 6h16v14H4zM4 10h16M8 3v5M16 3v5",
  listen: "M4 10v4M8 6v12M12 3v18M16 8v8M20 11v2",
  explore: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  classes: "M4 4h8l9 9-8 8-9-9zM8.500 8.500h.01",
  models: "M12 3l9 5-9 5-9-5zM3 12.500l9 5 9-5M3 17l9 5 9-5",
  review: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M8 12l3 3 5-6",
  results: "M4 4v16h16M9 16v-4M14 16V7M19 16v-6",
  play: "M7 4l13 8-13 8z",
  stop: "M6 6h12v12H6z",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  around: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  close: "M6 6l12 12M18 6L6 18",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));
}

/** @param {Child} words @param {() => unknown} onclick @param {Attributes} [attributes] */
export function button(words, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, words);
}

/** @param {Icon} name @param {string} words @param {() => unknown} onclick @param {Attributes} [attributes] */
export function iconButton(name, words, onclick, attributes = {}) {
  return button(icon(name), onclick, { class: "square", "aria-label": words, title: words, ...attributes });
}

/** @param {Child} words @param {string} href @param {string} [look] */
export function linkButton(words, href, look = "") {
  return h("a", { class: `button ${look}`, href }, words);
}

/** @param {string} path a file's, inside the project @param {string} words @param {string} [title] what it holds */
export function download(path, words, title) {
  return h("a", { class: "button", href: fileAddress(path), download: "", title }, icon("download"), words);
}

/** The key that does the same as the button that holds it. @param {string} name */
export function key(name) {
  return h("kbd", { "aria-hidden": true }, name);
}

/** @param {string} words @param {Child} control @param {string} [hint] */
export function field(words, control, hint = "") {
  return h("div", { class: "field" }, h("label", {}, h("span", {}, words), control), hint && h("small", {}, hint));
}

/** @param {string} words @param {Attributes} attributes */
export function checkbox(words, attributes) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", ...attributes }), words);
}

/**
 * @param {[string, string][]} options each value and its words @param {string} chosen
 * @param {(value: string) => unknown} [choose] @param {Attributes} [attributes]
 */
export function select(options, chosen, choose, attributes = {}) {
  const choices = options.map(([value, words]) => h("option", { value, selected: value === chosen }, words));
  const element = h("select", attributes, choices);
  element.addEventListener("change", () => choose?.(element.value));
  return element;
}

/** A few choices side by side. @param {string} name @param {[string, string][]} options @param {string} chosen @param {(value: string) => unknown} choose */
export function segments(name, options, chosen, choose) {
  const choices = options.map(([value, words]) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name, checked: value === chosen, onchange: () => choose(value) }),
      words,
    ),
  );
  return h("div", { class: "segments", role: "radiogroup", "aria-label": name }, choices);
}

/** A box for a class's name, which suggests those in use, and the list of them. @param {string} [value] */
export function classInput(value = "") {
  const id = crypto.randomUUID();
  const input = h("input", { name: "label", value, list: id, required: true, autocomplete: "off", maxlength: 200 });
  const names = classNames().map((name) => h("option", { value: name }));
  return /** @type {const} */ ([input, h("datalist", { id }, names)]);
}

/** @param {string} title @param {Child} summary @param {Child[]} actions */
export function heading(title, summary, ...actions) {
  const words = h("div", {}, h("h1", { tabindex: -1 }, title), h("div", { class: "muted" }, summary));
  return h("header", { class: "heading" }, words, h("div", { class: "row" }, actions));
}

/** @param {string} title @param {Child[]} children */
export function panel(title, ...children) {
  return h("section", { class: "panel stack", "aria-label": title }, h("h2", {}, title), children);
}

/** What a screen says when it has nothing to show. @param {Icon} name @param {string} title @param {string} words @param {Child[]} actions */
export function empty(name, title, words, ...actions) {
  const row = h("div", { class: "row" }, actions);
  return h("div", { class: "empty" }, icon(name), h("h2", {}, title), h("p", { class: "muted" }, words), row);
}

/** A table. A heading that begins with # is that of a column of numbers. @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  const look = headings.map((words) => (words.startsWith("#") ? "number" : null));
  const head = headings.map((words, at) => h("th", { scope: "col", class: look[at] }, words.replace(/^#/, "")));
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, at) => h("td", { class: look[at] }, cell)),
    ),
  );
  return h("div", { class: "scroller" }, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}
