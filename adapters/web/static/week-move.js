// A block on its way to another time, and what the coach says would follow.

import { byId, el, refill, styled } from "./dom.js";
import { coalesced, read } from "./server.js";
import { DAY } from "./week-grid.js";

export const STEP = 15;
const MOST_NAMED = 3;

const held = byId("week-held");
const clock = (row) => [Math.floor(row / 60), row % 60].map((n) => `${n}`.padStart(2, "0")).join(":");

export const argsOf = ({ uuid, start, end }) => [uuid, `${start}`, `${end}`];

export class Move {
  /** The answer for a recent place, which stays on show until the next one comes. */
  trial = null;
  isOver = false;

  constructor(entry, day, redraw) {
    Object.assign(this, { entry, day, row: entry.top, minutes: entry.end - entry.start, redraw });
    this.from = this.span;
    held.ariaLabel = `Moving ${entry.title}`;
  }

  /** As the coach takes them. */
  get args() {
    return [...argsOf(this.entry), `${this.day.date}T${clock(this.row)}`, `${this.minutes}`];
  }

  get span() {
    return this.args.join(" ");
  }

  place(day, row, minutes = this.minutes) {
    const before = this.span;
    if (minutes !== this.minutes) this.minutes = Math.max(STEP, minutes);
    this.day = day;
    this.row = Math.max(0, Math.min(DAY - STEP, row));
    if (this.span === before) return;
    this.redraw();
    this.ask();
  }

  ask = coalesced(async () => {
    if (this.isOver) return;
    const [uuid, start, end, to, minutes] = this.args;
    const { span } = this;
    const trial = await read("what_if", { uuid, start, end, to, minutes });
    if (this.isOver) return;
    this.trial = { ...trial, span };
    this.redraw();
  });

  /** Where the block is held, and the words for it. `column` counts the days on show. */
  draw(column) {
    const { entry, row, trial } = this;
    held.hidden = false;
    held.classList.toggle("refused", Boolean(trial?.refusal));
    styled(held, { column, top: row, rows: Math.min(DAY - row, Math.max(STEP, this.minutes)) });
    refill(held, el("b", {}, clock(row)), " ", el("bdi", {}, entry.title));
    byId("week-trial").ariaBusy = trial && trial.span !== this.span ? "true" : null;
    // Drawn once for each answer, so that a screen reader says it once.
    if (this.said !== trial) refill(byId("week-trial"), inWords(entry, trial));
    this.said = trial;
  }

  end() {
    this.isOver = held.hidden = true;
    byId("week-trial").ariaBusy = null;
    refill(byId("week-trial"));
  }
}

function inWords({ title }, trial) {
  if (!trial) return el("p", {}, "Moving ", el("bdi", {}, title), ". Escape leaves it where it was.");
  if (trial.refusal) return el("p.alarm", {}, el("b", {}, "Not there. "), trial.refusal);
  const { words, moved, at_risk, rescued } = trial;
  return [
    el("p", {}, el("b", {}, `Pin to ${words}`)),
    line("p.alarm", "At risk", at_risk),
    line("p", "No longer at risk", rescued),
    line("p", "Would move", moved) || el("p", {}, "Nothing else moves."),
  ];
}

function line(tag, lead, items) {
  // The number comes first, since a narrow screen cuts the line short.
  const number = items.length > 1 ? ` (${items.length})` : "";
  const named = items.slice(0, MOST_NAMED).join(", ") + (items.length > MOST_NAMED ? ", …" : ".");
  return items.length > 0 && el(tag, {}, `${lead}${number}: ${named}`);
}
