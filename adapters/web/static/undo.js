// Taking back the changes that were made in this tab, the latest first.

import { busyWith, byId } from "./dom.js";
import { isTyping } from "./roving.js";
import { isOurs, on, request } from "./server.js";

/** The card of each Undo button that is still on offer, by the button's id. */
const undos = new Map();
const button = byId("week-undo");

export function startUndo() {
  on("reply redraw removed", keepUndos);
  on("erased", () => forget(() => true));
  button.addEventListener("click", undo);
  addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.shiftKey;
    if (!isUndo || event.repeat || isTyping(event)) return;
    if (!document.querySelector("dialog[open], #week-held:not([hidden])")) undo();
  });
}

/** An Undo names the request that it takes back, by a key that ends in that request's id. */
function keepUndos({ card, reply }) {
  const buttons = reply?.parts.flatMap((part) => part.buttons) ?? [];
  const offered = buttons.filter(({ action }) => action.name === "undo");
  for (const { id, action } of offered) if (isOurs(action.args[0].split(":").at(-1))) undos.set(id, card);
  forget((id) => undos.get(id) === card && !offered.some((each) => each.id === id));
}

function forget(isSpent) {
  for (const id of undos.keys()) if (isSpent(id)) undos.delete(id);
  if (!undos.size && button === document.activeElement) byId("week-grid").focus({ preventScroll: true });
  button.disabled = !undos.size;
}

function undo() {
  const latest = [...undos.keys()].at(-1);
  if (!latest) return;
  busyWith(button, async () => {
    await request({ type: "press", button: latest });
    forget((id) => id === latest);
  });
}
