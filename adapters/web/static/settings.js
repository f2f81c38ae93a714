// Settings. Saving one sends the same /set that a chat takes.

import { forgetDraft } from "./composer.js";
import { busyWith, byId, el, onSubmit, refill } from "./dom.js";
import { PICKERS } from "./pickers.js";
import { drawReply } from "./reply.js";
import { AS, leave, read, request, showFault, wasDone } from "./server.js";

/** Each setting's way to show a fresh reading, by name. */
const rows = new Map();

export function startSettings() {
  const theme = byId("theme");
  const applyTheme = () => (document.documentElement.style.colorScheme = theme.value);
  theme.value = localStorage.getItem("theme") ?? theme.value;
  theme.addEventListener("change", () => localStorage.setItem("theme", applyTheme()));
  applyTheme();
  byId("sign-out").addEventListener("click", signOut);
}

export async function showSettings() {
  const { topics, usage } = await read("settings");
  if (rows.size === 0) {
    const drawTopic = ([topic, settings]) =>
      el("section.panel", {}, el("h2", {}, topic), settings.map(drawRow));
    refill(byId("setting-topics"), Object.entries(topics).map(drawTopic));
  }
  for (const setting of Object.values(topics).flat()) rows.get(setting.name)(setting);
  refill(byId("spend"), drawReply(usage));
}

function drawRow({ name, label, hint }) {
  const [now, controls] = [el("small"), el("div.controls")];
  const fault = el("p.fault", { role: "alert" });
  const form = el(
    "form.setting",
    { "data-setting": name, oninput: () => markEdited(true) },
    el("div", {}, label, hint && el("small", {}, hint), now),
    controls,
    el("button.primary", { "aria-label": `Save ${label}` }, "Save"),
    fault,
  );
  let picker;
  let drawn;

  function markEdited(isEdited) {
    form.classList.toggle("edited", isEdited);
    refill(fault);
  }

  async function save(words) {
    const reply = await request({ type: "say", text: `/set ${name} ${words}` });
    if (!wasDone(reply)) {
      const prose = reply?.parts.filter(({ type }) => type !== "choices") ?? [];
      return refill(fault, drawReply({ parts: prose }).map((part) => part.textContent));
    }
    markEdited(false);
    drawn = null;
    await showSettings().catch(({ message }) => refill(fault, message));
  }

  // A fresh reading overwrites no edit.
  rows.set(name, (setting) => {
    if (form.matches(".edited") || drawn === JSON.stringify(setting)) return;
    drawn = JSON.stringify(setting);
    picker = PICKERS[setting.kind](setting);
    now.textContent = picker.isAdding || picker.isUnsaid ? `Now: ${setting.shown}` : "";
    const onclick = () => busyWith(form, () => save("off"));
    const clear = { type: "button", "aria-label": `Clear ${label}`, onclick };
    const canClear = picker.isAdding && setting.takes_off && setting.is_set;
    const place = [...form.elements].indexOf(document.activeElement);
    refill(controls, picker.nodes, canClear && el("button.quiet", clear, "Clear"));
    if (place >= 0) (controls.contains(form.elements[place]) ? form.elements[place] : form.elements[0]).focus();
  });
  onSubmit(form, () => form.matches(".edited") && save(picker.words()));
  return form;
}

async function signOut() {
  const response = await fetch(`/sign-out?${AS}`, { method: "POST" }).catch(() => null);
  if (!response?.ok && response?.status !== 401) {
    return showFault("The coach cannot be reached, so you are still signed in.");
  }
  forgetDraft();
  leave();
}
