// The schedule: which days are on show, keeping them up to date, and the controls.

import { busyWith, byId, el, refill } from "./dom.js";
import { drawPart } from "./reply.js";
import { AS, act, coalesced, emit, read, report, showFault } from "./server.js";
import { DAY, drawGrid, drawStrip, keyOf } from "./week-grid.js";
import { startKeys } from "./week-keys.js";
import { Move, argsOf } from "./week-move.js";
import { startPointer } from "./week-pointer.js";

const WEEK = 7;
const NARROW_REM = 38;
const READ_EVERY = 60_000;
const STORED = `week:${AS}`;

const view = byId("week-view");
const grid = byId("week-grid");

/** What is on show, and a newer reading that waits until it would disturb nothing. */
let schedule, waiting;
/** The date that they turned to; none for today. */
let chosen = JSON.parse(sessionStorage.getItem(STORED));
let width = WEEK;
/** The key of what the mouse is on. */
let pointedAt = null;
let readings = 0;

/** What the pointer and the keys work with. */
const week = { move: null, isPressed: false, shown, find, lift, drop, cancel, unpin, turn, reveal, catchUp };

export function startWeek() {
  startPointer(week);
  startKeys(week);
  byId("week-earlier").onclick = () => turn(-1);
  byId("week-later").onclick = () => turn(1);
  byId("week-today").onclick = () => turnTo(0);
  byId("week-accept").onclick = ({ currentTarget }) => busyWith(currentTarget, accept);
  grid.addEventListener("click", ({ target }) => {
    const face = target.closest(".week-entry")?.firstChild;
    if (!face || week.move) return;
    const { entry } = find(face);
    if (target.matches(".week-unpin")) busyWith(target, () => unpin(entry));
    else if (entry.exists) emit({ type: "open_task", uuid: entry.uuid });
    else if (entry.uuid) showFault("That repeat is yet to be made, so it cannot be opened.");
  });
  view.addEventListener("pointermove", ({ target, pointerType }) => {
    const node = target.closest(".week-entry")?.firstChild ?? target.closest("#week-notes button");
    point(pointerType === "touch" ? null : node?.dataset.key);
  });
  view.addEventListener("pointerleave", () => point(null));
  addEventListener("keydown", () => (pointedAt = null), true);
  addEventListener("keyup", catchUp);
  new ResizeObserver(fit).observe(view);
  const refresh = coalesced(showWeek);
  setInterval(() => !document.hidden && !view.hidden && refresh(), READ_EVERY);
}

export async function showWeek() {
  const number = ++readings;
  const fresh = await read("week");
  if (number < (waiting ?? schedule)?.number) return;
  waiting = { ...fresh, number };
  if (week.move?.trial) week.move.ask();
  catchUp();
}

/** Hidden, it would keep the words of a goal that has been erased. */
export function forgetWeek() {
  cancel();
  pointedAt = null;
  return schedule && showWeek();
}

function point(key) {
  pointedAt = key;
  catchUp();
}

function catchUp() {
  if (!waiting || week.move || week.isPressed) return;
  if (pointedAt && !keysOf(waiting).includes(pointedAt)) return;
  const [before, fresh] = [schedule, waiting];
  [schedule, waiting] = [fresh, null];
  const content = (reading) => JSON.stringify({ ...reading, number: 0 });
  if (content(before) === content(fresh)) return;
  draw();
  drawRisks();
  if (!before) scrollToWork();
}

const keysOf = ({ days, notes }) => [
  ...days.flatMap((day) => day.entries.map((entry) => keyOf(day, entry))),
  ...notes.flatMap((note, place) => note.buttons.map((button) => wayOutKey(place, button))),
];

function fit() {
  if (!view.clientWidth) return;
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const fitting = view.clientWidth < NARROW_REM * rem ? 1 : WEEK;
  view.classList.toggle("one-day", fitting === 1);
  const isChanged = fitting !== width;
  width = fitting;
  if (schedule && isChanged) draw();
  // A hidden element loses its place.
  if (schedule && !grid.scrollTop) scrollToWork();
}

function scrollToWork() {
  const tops = shown().flatMap(({ hours, entries }) => [
    ...hours.map(([top]) => top),
    ...entries.filter(({ uuid }) => uuid).map(({ top }) => top),
  ]);
  const first = Math.min(9 * 60, ...tops.filter(Boolean));
  const row = width === 1 && !chosen ? Math.max(first, schedule.now - 60) : first;
  grid.scrollTop = ((row - 30) / DAY) * byId("week-days").offsetHeight;
}

const indexOf = (date) => Math.max(0, schedule.days.findIndex((day) => day.date === date));

/** The days on show, or with `length`, the run of so many that holds them. */
function shown(length = width, days = schedule.days) {
  const index = indexOf(chosen);
  const first = Math.min(index - (index % length), days.length - length);
  return days.slice(first, first + length);
}

function turn(pages) {
  if (schedule) turnTo(indexOf(chosen) + pages * width);
}

function turnTo(wanted) {
  if (!schedule) return;
  const index = Math.max(0, Math.min(schedule.days.length - 1, wanted));
  chosen = index ? schedule.days[index].date : null;
  const { move } = week;
  if (move && !shown().some(({ date }) => date === move.day.date)) move.place(shown()[0], move.row);
  draw();
}

/** The day so many after `day`, turned to if it is not on show. */
function reveal(day, after) {
  const wanted = schedule.days[indexOf(day.date) + after] ?? day;
  if (!shown().includes(wanted)) chosen = wanted.date;
  return wanted;
}

function draw() {
  sessionStorage.setItem(STORED, JSON.stringify(chosen));
  const { move } = week;
  const days = shown(width, move?.trial?.days);
  const [first, last] = [days[0], days.at(-1)];
  const real = new Set(schedule.days.flatMap(({ entries }) => entries.map(({ key }) => key)));
  const marks = ({ key }) => {
    if (move?.trial?.pins?.includes(key)) return "pin";
    return key === move?.entry.key ? "lifted" : real.has(key) ? null : "moved";
  };
  const hadFocus = grid.contains(document.activeElement);
  drawGrid(days, schedule.days[0].date, schedule.now, marks);
  if (hadFocus && !grid.contains(document.activeElement)) grid.focus({ preventScroll: true });
  drawStrip(shown(WEEK, move?.trial?.days), first.date, ({ date }) => turnTo(indexOf(date)));
  move?.draw(days.findIndex(({ date }) => date === move.day.date));

  const range = `${first.label}${width > 1 ? ` to ${last.label}` : ""} · ${schedule.zone.replaceAll("_", " ")}`;
  if (byId("week-range").textContent !== range) byId("week-range").textContent = range;
  byId("week-earlier").ariaDisabled = String(first.date === schedule.days[0].date);
  byId("week-later").ariaDisabled = String(last.date === schedule.days.at(-1).date);
  const isAccepted = shown().every((day) => day.is_accepted);
  const hasBlocks = shown().some((day) => day.shown);
  byId("week-accept").disabled = isAccepted;
  byId("week-accept").textContent = isAccepted && hasBlocks ? "Accepted" : `Accept ${width > 1 ? "week" : "day"}`;
}

function drawRisks() {
  const { at_risk: number, notes } = schedule;
  const risks = byId("week-risks");
  // It starts folded where it would take the grid's room, and after that they choose.
  if (!number) risks.open = true;
  else if (!risks.classList.contains("some")) risks.open = width === WEEK;
  risks.classList.toggle("some", number > 0);
  risks.hidden = !notes.length;
  risks.firstElementChild.textContent = `${number.toLocaleString()} ${number === 1 ? "deadline" : "deadlines"} at risk`;
  refill(byId("week-notes"), notes.map(drawNote));
}

const wayOutKey = (place, { action }) => [place, action.name, ...action.args].join(" ");

function drawNote(note, place) {
  const wayOut = (button) => {
    const { name, args } = button.action;
    const onclick = ({ currentTarget }) => busyWith(currentTarget, () => change(name, args));
    return el("button", { "data-key": wayOutKey(place, button), onclick }, button.label);
  };
  const buttons = note.buttons.length > 0 && el("div.buttons", {}, note.buttons.map(wayOut));
  return el("div", {}, drawPart({ ...note, buttons: [] }), buttons);
}

function find(face) {
  const day = schedule.days[indexOf(face.closest(".week-day").dataset.date)];
  return { day, entry: day.entries.find((entry) => keyOf(day, entry) === face.dataset.key) };
}

function lift(face) {
  const { day, entry } = find(face);
  week.move = new Move(entry, day, draw);
  draw();
  byId("week-held").focus({ preventScroll: true });
  return week.move;
}

function cancel() {
  if (week.move && !week.move.isOver) putDown();
}

/** What was tried stays on show until the coach has answered, so that nothing jumps back. */
async function drop(isByPointer = false) {
  const { move } = week;
  if (move.isOver) return;
  // By keyboard, dropping it in place pins it there. A pointer that went nowhere meant nothing.
  if (move.span === move.from && (isByPointer || move.entry.state === "pinned")) return putDown();
  move.isOver = true;
  try {
    await change("move_block", move.args);
  } finally {
    putDown();
  }
}

function putDown() {
  const { move } = week;
  const hadFocus = document.activeElement === byId("week-held");
  week.move = pointedAt = null;
  move.end();
  draw();
  catchUp();
  if (hadFocus) focusNear(move.entry, move.day.date, move.row);
}

/** On that block if it is still there, or else on the task's nearest. */
function focusNear({ key, uuid }, date, row) {
  const gap = ({ day, entry }) =>
    entry.key === key ? -1 : Math.abs((indexOf(day.date) - indexOf(date)) * DAY + entry.top - row);
  const faces = [...grid.querySelectorAll("button.week-face")].filter((face) => find(face).entry.uuid === uuid);
  (faces.sort((a, b) => gap(find(a)) - gap(find(b)))[0] ?? grid).focus({ preventScroll: true });
}

async function unpin(entry) {
  await change("unpin_block", argsOf(entry));
  if (grid.contains(document.activeElement)) focusNear(entry, chosen, entry.top);
}

async function accept() {
  const days = shown();
  const blocks = days.map((day) => day.shown).filter(Boolean);
  await change("accept_blocks", [days[0].date, days.at(-1).date, blocks.join(" ")]);
  if (byId("week-accept").disabled) grid.focus({ preventScroll: true });
}

async function change(action, args) {
  await act(action, args);
  await showWeek().catch(report);
  point(null);
}
