// Forms and questions that stand over the page.

import { el } from "./dom.js";
import { isOurs, on, request } from "./server.js";

export function startForms() {
  on("form", async ({ id, button, title, fields }) => {
    if (!isOurs(id)) return;
    const labels = fields.map(drawField);
    // Read back from the controls, since a browser may alter a value, such as its line breaks.
    const opened = Object.fromEntries(labels.map(({ lastChild: { name, value } }) => [name, value]));
    const values = await ask(title, labels, el("button.primary", {}, "Save"));
    if (values) request({ type: "press", button, values, opened_with: opened });
  });
}

/** Resolves to the form's values, or to null if it is dismissed. */
export function ask(title, content, confirm) {
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = el("div.buttons", {}, cancel, confirm);
  const form = el("form", {}, el("h2", {}, title), content, buttons);
  const dialog = document.body.appendChild(el("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(Object.fromEntries(new FormData(form)));
      dialog.close();
    });
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(null);
    });
  });
}

function drawField({ name, label, value, hint, required, multiline, options }) {
  const tag = options.length ? "select" : multiline ? "textarea" : "input";
  const choices = options.map((option) => el("option", {}, option));
  const control = el(tag, { name, required, placeholder: hint, dir: "auto" }, choices);
  control.value = value;
  return el("label", {}, label, control);
}
