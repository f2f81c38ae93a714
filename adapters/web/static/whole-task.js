// The whole task, beside whichever chip is hovered, focused or tapped.

import { byId, el, isDialogOpen, refill } from "./dom.js";
import { drawBadge, drawPart, stateOf } from "./reply.js";
import { on, read } from "./server.js";

const HOVER_DELAY = 180;
const GAP = 8;

const box = byId("whole-task");
let anchor = null;
let timer;

export function startWholeTask() {
  const chipAt = (event) => event.target.closest?.("[data-task]");
  // Where a click opens the task, only hovering and the keyboard bring this up.
  const opens = (chip) => chip?.matches("[aria-haspopup=dialog]");
  const follow = (event) => {
    const chip = chipAt(event);
    const isByKey = event.type === "focusin" && chip?.matches(":focus-visible");
    if (!box.contains(event.target)) show(opens(chip) && !isByKey ? null : chip);
  };
  addEventListener("pointerover", (event) => {
    if (event.pointerType !== "mouse") return;
    clearTimeout(timer);
    const focused = document.activeElement.closest("[data-task]:focus-visible");
    if (box.contains(event.target)) return;
    timer = setTimeout(show, HOVER_DELAY, chipAt(event) ?? (focused === anchor ? focused : null));
  });
  addEventListener("focusin", follow);
  addEventListener("click", follow);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && anchor) {
      event.stopImmediatePropagation();
      show(null);
    } else if (["Enter", " "].includes(event.key) && chipAt(event) && !opens(chipAt(event))) {
      event.preventDefault();
      show(anchor ? null : chipAt(event));
    }
  });
  addEventListener("scroll", place, true);
  addEventListener("hashchange", () => show(null));
  on("open_task", () => show(null));
  on("taskwarrior_updated", () => anchor && fill(anchor));
}

function show(chip) {
  clearTimeout(timer);
  if (chip === anchor) return;
  anchor?.removeAttribute("aria-describedby");
  anchor = chip;
  box.hidden = true;
  if (chip) fill(chip);
}

async function fill(chip) {
  const content = await read("task", { uuid: chip.dataset.task }).then(
    ({ parts: [card, ...rest] }) => [
      el("p.state", { "data-state": card.chip.state }, stateOf(card.chip), drawBadge(card.chip)),
      el("h3", { dir: "auto" }, card.chip.title),
      rest.map(drawPart),
    ],
    (fault) => el("p", {}, fault.message),
  );
  if (chip !== anchor) return;
  if (isDialogOpen()) return show(null);
  refill(box, content);
  box.hidden = false;
  chip.setAttribute("aria-describedby", box.id);
  place();
}

function place() {
  if (box.hidden) return;
  if (!anchor.checkVisibility()) return show(null);
  const beside = anchor.getBoundingClientRect();
  const { width, height } = box.getBoundingClientRect();
  // In the sidecar it stands to the left, so that it covers no other task's buttons.
  const edge = anchor.closest("#sidecar")?.getBoundingClientRect().left ?? 0;
  const fitsBelow = beside.bottom + height + 2 * GAP < innerHeight;
  const [left, top] =
    edge > width + 2 * GAP
      ? [edge - width - GAP, beside.top - GAP]
      : [beside.left, fitsBelow ? beside.bottom + GAP : beside.top - height - GAP];
  box.style.left = `${Math.max(GAP, Math.min(left, innerWidth - width - GAP))}px`;
  box.style.top = `${Math.max(GAP, Math.min(top, innerHeight - height - GAP))}px`;
}
