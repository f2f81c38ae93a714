// Starts the parts, and shows the section that the address names.

import { startChat } from "./chat.js";
import { startForms } from "./dialogs.js";
import { byId } from "./dom.js";
import { showFigures, startFigures } from "./figures.js";
import { showMemory, startMemory } from "./memory.js";
import { coalesced, connect, on } from "./server.js";
import { showSettings, startSettings } from "./settings.js";
import { startSidecar } from "./sidecar.js";
import { startToasts } from "./toasts.js";
import { startUndo } from "./undo.js";
import { forgetWeek, showWeek, startWeek } from "./week.js";
import { startWholeTask } from "./whole-task.js";

const SECTIONS = new Map([
  ["chat", async () => {}],
  ["memory", showMemory],
  ["week", showWeek],
  ["figures", showFigures],
  ["settings", showSettings],
]);

const current = () => (SECTIONS.has(location.hash.slice(1)) ? location.hash.slice(1) : "chat");
const refresh = coalesced(() => SECTIONS.get(current())());

function navigate() {
  for (const name of SECTIONS.keys()) {
    const isShown = name === current();
    byId(`${name}-view`).hidden = !isShown;
    document.querySelector(`nav a[href="#${name}"]`).ariaCurrent = isShown ? "page" : null;
  }
  if (current() === "chat" && matchMedia("(hover: hover)").matches) byId("words").focus();
  refresh();
}

// The whole task comes first, so that Escape closes it before anything under it.
startWholeTask();
startChat();
startSidecar();
startMemory();
startWeek();
startFigures();
startSettings();
startForms();
startToasts();
startUndo();
on("history disconnected", ({ type }) => (byId("offline").hidden = type === "history"));
on("history handled taskwarrior_updated", refresh);
// They show memories and goals, and keep what they last drew while they are hidden.
on("erased", coalesced(() => Promise.all([showMemory(), showFigures(), forgetWeek()])));
addEventListener("focus", refresh);
addEventListener("hashchange", navigate);
navigate();
connect();
