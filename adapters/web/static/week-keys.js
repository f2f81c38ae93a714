// The grid by keyboard. It is one stop for Tab, and arrows go from block to block.

import { byId } from "./dom.js";
import { STEP } from "./week-move.js";

const ARROWS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
const LENGTHS = { "+": STEP, "=": STEP, "-": -STEP };

const grid = byId("week-grid");
const held = byId("week-held");
const facesIn = (node) => [...node.querySelectorAll("button.week-face")];

export function startKeys(week) {
  byId("week-view").addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !grid.contains(event.target)) return;
    const work = week.move ? whileMoving(week, event) : atRest(week, event);
    if (!work) return;
    event.preventDefault();
    event.stopPropagation();
    work();
  });
  held.addEventListener("blur", () => !week.isPressed && week.cancel());
}

function atRest(week, { key, target, repeat }) {
  const face = target.closest("button.week-face");
  const entry = face && week.find(face).entry;
  if (key in ARROWS && facesIn(grid).length) return () => neighbour(face, ...ARROWS[key])?.focus();
  if (key === "PageDown" || key === "PageUp") return () => week.turn(key === "PageUp" ? -1 : 1);
  if (key === " " && entry?.kind === "block") return () => repeat || week.lift(face);
  if (["Delete", "Backspace"].includes(key) && entry?.state === "pinned") return () => week.unpin(entry);
}

function whileMoving(week, { key, shiftKey, repeat }) {
  const { move } = week;
  if (move.isOver) return;
  if (key in LENGTHS) return () => move.place(move.day, move.row, move.minutes + LENGTHS[key]);
  if (key === "Escape") return week.cancel;
  if (key === "Enter" || key === " ") return () => repeat || week.drop();
  if (!(key in ARROWS)) return;
  return () => {
    const [across, down] = ARROWS[key];
    // The first step brings it onto a quarter of an hour.
    const from = (down > 0 ? Math.floor : Math.ceil)(move.row / STEP) * STEP;
    const row = down ? from + down * (shiftKey ? 60 : STEP) : move.row;
    move.place(week.reveal(move.day, across), row);
    held.scrollIntoView({ block: "nearest" });
  };
}

function neighbour(face, across, down) {
  const all = facesIn(grid);
  if (!face) return all[0];
  if (down) return all[all.indexOf(face) + down];
  const days = [...byId("week-days").children].map(facesIn).filter((faces) => faces.length);
  const gap = (other) => Math.abs(other.getBoundingClientRect().top - face.getBoundingClientRect().top);
  return days[days.findIndex((faces) => faces.includes(face)) + across]?.sort((a, b) => gap(a) - gap(b))[0];
}
