/** Dialogs, and brief messages. */

import { messageOf, wasAborted } from "./api.js";
import { h } from "./dom.js";

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} text @param {"" | "bad"} [tone] */
export function toast(text, tone = "") {
  const element = h("p", { class: `toast ${tone}` }, text);
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), tone ? 12000 : 2000 + 60 * text.length);
}

/** Show a failure that nothing else has a place for. @param {unknown} error */
export function showFailure(error) {
  if (!wasAborted(error)) toast(messageOf(error), "bad");
}

/** Open a dialog, which Escape closes. @param {string} title @param {string} size @param {Child[]} children */
export function openDialog(title, size, ...children) {
  const dialog = h("dialog", { class: size, "aria-label": title }, h("h2", {}, title), children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Show what must be read at leisure. @param {string} title @param {string[]} paragraphs */
export function inform(title, ...paragraphs) {
  const close = h("button", { class: "primary", onclick: () => dialog.close() }, "Close");
  const words = paragraphs.map((text) => h("p", {}, text));
  const dialog = openDialog(title, "", words, h("div", { class: "row end" }, close));
}

/**
 * Ask for the values of some fields. The dialog stays open, with the reason, if `submit` fails.
 * @param {string} title @param {Child} fields @param {string} action the words on its button
 * @param {(values: FormData) => unknown} submit
 */
export function ask(title, fields, action, submit) {
  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  const confirm = h("button", { class: "primary" }, action);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { class: "stack" }, fields, problem, h("div", { class: "row end" }, cancel, confirm));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(new FormData(form));
      dialog.close();
    } catch (error) {
      [problem.textContent, problem.hidden, confirm.disabled] = [messageOf(error), false, false];
    }
  });
  const dialog = openDialog(title, "", form);
}
