// Submitting a form. A question or a refusal appears under its field, and nothing typed is lost.

import { busyWith, el, valuesOf } from "./dom.js";
import { newId, submit } from "./server.js";

const ANSWERS = ["answer_date", "hand_over"];

export const changedIn = (form, opened) =>
  Object.entries(valuesOf(form)).filter(([name, value]) => value !== (opened[name] ?? ""));

/** Calls `done` once the message is carried out, which may be after a question is answered. */
export async function sendForm(form, message, done, opened = message.opened_with ?? {}) {
  withdraw(form);
  const sent = JSON.stringify(valuesOf(form));
  const objection = await submit(message).then(objectionIn, (fault) => ({ text: fault.message }));
  if (!objection) return done();
  const choice = ({ id, label }) => {
    const onclick = () => busyWith(form, () => sendForm(form, { type: "press", button: id }, done, opened));
    return el("button", { type: "button", onclick }, label);
  };
  // An answer carries out what was sent, so it is not offered once the form says something else.
  const choices = sent === JSON.stringify(valuesOf(form)) ? (objection.buttons ?? []) : [];
  const note = el(
    "div.objection",
    { id: newId(), role: "alert" },
    el(choices.length ? "p" : "p.fault", {}, objection.text),
    choices.length > 0 && el("div.choices", {}, choices.map(choice)),
  );
  const control = controlMeant(form, objection.text, opened);
  if (control) control.closest(".field").append(note);
  else form.lastElementChild.before(note);
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", note.id);
  control?.focus();
  note.scrollIntoView({ block: "nearest" });
  form.addEventListener("input", () => withdraw(form), { once: true });
}

function withdraw(form) {
  form.querySelector(".objection")?.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}

export const asksAboutField = ({ parts }) =>
  parts.some(({ buttons }) => buttons.some(({ action }) => ANSWERS.includes(action.name)));

function objectionIn({ reply, pressed, refusal }) {
  if (refusal) return { text: refusal };
  const parts = (reply ?? pressed)?.parts ?? [];
  const buttons = parts.flatMap((part) => part.buttons);
  const receipt = parts.findLast(({ type }) => type === "receipt");
  if (asksAboutField({ parts }) || (reply && !receipt && !buttons.length)) {
    const spans = parts.find(({ type }) => type === "text")?.spans ?? [];
    return { text: spans.map((span) => span.text ?? span.title).join(""), buttons };
  }
  const failed = receipt?.lines.filter((line) => line.failed) ?? [];
  return failed.length ? { text: failed.map((line) => line.text).join("\n") } : null;
}

/** The coach's words quote the value at fault, or name its field. */
function controlMeant(form, text, opened) {
  const all = [...form.querySelectorAll(".field [name]")];
  if (all.length === 1) return all[0];
  const changed = changedIn(form, opened).map(([name]) => form.elements[name]);
  const quote = /“([^”…]+)/.exec(text)?.[1];
  const unquoted = text.replace(/“[^”]*”/g, "").toLowerCase();
  return (
    changed.find(({ name }) => unquoted.includes(` ${name.replace(/s$/, "")}`)) ??
    changed.findLast(({ value }) => value.trim() === quote) ??
    changed.findLast(({ value }) => quote && value.includes(quote))
  );
}
