// Forms and questions that stand over the page.

import { busyWith, el, valuesOf } from "./dom.js";
import { drawFields } from "./fields.js";
import { isOurs, on } from "./server.js";
import { sendForm } from "./submitting.js";

export function startForms() {
  on("form", ({ id, button, title, fields }) => {
    if (!isOurs(id)) return;
    openForm(title, drawFields(fields), [el("button.primary", {}, "Save")], (form, opened, close) =>
      sendForm(form, { type: "press", button, values: valuesOf(form), opened_with: opened }, close),
    );
  });
}

/** It stays open until `save(form, opened, close, submitter)` closes it, or it is dismissed. */
export function openForm(title, content, buttons, save, dismissal = "Cancel") {
  const close = () => dialog.close();
  const cancel = el("button", { type: "button", onclick: close }, dismissal);
  const last = buttons.at(-1);
  const row = el("div.buttons", {}, buttons.slice(0, -1), cancel, last);
  const form = el("form", {}, el("h2", {}, title), content, row);
  const dialog = document.body.appendChild(el("dialog", { "aria-label": title }, form));
  // Read back from the controls, since a browser may alter a value, such as its line breaks.
  const opened = valuesOf(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busyWith(form, () => save(form, opened, close, event.submitter));
  });
  // Enter would press the first button, and the main one stands last.
  form.addEventListener("keydown", (event) => {
    const submits = event.ctrlKey || event.metaKey || event.target.matches("input[name]");
    if (event.key !== "Enter" || event.isComposing || !submits || !last) return;
    event.preventDefault();
    last.click();
  });
  dialog.addEventListener("close", () => dialog.remove());
  dialog.showModal();
  return dialog;
}

/** Resolves to the form's values, or to null if it is dismissed. */
export const ask = (title, content, confirm) =>
  new Promise((resolve) => {
    const dialog = openForm(title, content, [confirm], (form, _, close) => {
      resolve(valuesOf(form));
      close();
    });
    dialog.addEventListener("close", () => resolve(null));
  });
