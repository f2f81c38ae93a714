// Settings. Saving one sends the same /set that a chat takes.

import { byId, onSubmit, refill } from "./dom.js";
import { drawReply } from "./reply.js";
import { AS, emit, leave, read, request, wasDone } from "./server.js";

const forms = document.querySelectorAll("[data-setting]");

export function startSettings() {
  for (const form of forms) {
    const input = form.elements.value;
    input.addEventListener("input", () => markEdited(form, input.value !== input.defaultValue));
    onSubmit(form, async ({ value }) => {
      if (value === input.defaultValue) return;
      const reply = await request({ type: "say", text: `/set ${form.dataset.setting} ${value}` });
      if (wasDone(reply)) {
        markEdited(form, false);
        form.reset();
      } else if (reply) {
        refill(form.querySelector(".fault"), drawReply(reply).map((part) => part.textContent));
      }
    });
  }
  const theme = byId("theme");
  const applyTheme = () => (document.documentElement.style.colorScheme = theme.value);
  theme.value = localStorage.getItem("theme") ?? theme.value;
  theme.addEventListener("change", () => localStorage.setItem("theme", applyTheme()));
  applyTheme();
  byId("sign-out").addEventListener("click", signOut);
}

/** An input follows its default until it is typed in, so a refresh overwrites no edit. */
export async function showSettings() {
  const { values, usage } = await read("settings");
  for (const form of forms) form.elements.value.defaultValue = values[form.dataset.setting];
  refill(byId("spend"), drawReply(usage));
}

function markEdited(form, isEdited) {
  form.classList.toggle("edited", isEdited);
  refill(form.querySelector(".fault"));
}

async function signOut() {
  const response = await fetch(`/sign-out?${AS}`, { method: "POST" }).catch(() => null);
  if (response?.ok || response?.status === 401) leave();
  else emit({ type: "fault", text: "The coach cannot be reached, so you are still signed in." });
}
