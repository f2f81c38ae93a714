// Dragging a block, or its lower edge, with a mouse, a pen or a finger.

import { byId } from "./dom.js";
import { DAY } from "./week-grid.js";
import { STEP } from "./week-move.js";

/** A finger scrolls, unless it rests on a block for this long first. */
const HOLD = 300;
const SLACK = 6;
const EDGE = 28;
const TURN_AFTER = 600;
const TURNERS = "#week-earlier, #week-later, #week-strip button";

const grid = byId("week-grid");

export function startPointer(week) {
  const keepStill = (event) => week.move && event.cancelable && event.preventDefault();
  grid.addEventListener("touchmove", keepStill, { passive: false });
  grid.addEventListener("contextmenu", keepStill);
  grid.addEventListener("pointerdown", (down) => {
    const face = down.target.closest(".week-face, .week-edge")?.closest("[data-kind=block]")?.firstChild;
    if (!face || down.button || !down.isPrimary || week.move) return;
    // A touch stays with the element that it began on, even once a redraw has removed that.
    down.target.addEventListener("touchmove", keepStill, { passive: false });
    follow(week, face, down);
  });
}

function follow(week, face, down) {
  const listening = new AbortController();
  const isTouch = down.pointerType === "touch";
  const grip = rowAt(down) - week.find(face).entry.top;
  const isResized = down.target.matches(".week-edge");
  let [at, move, turner, since] = [down];

  const lift = () => {
    move = week.lift(face);
    grid.setPointerCapture(down.pointerId);
    requestAnimationFrame(everyFrame);
  };
  const holding = isTouch && setTimeout(lift, HOLD);

  function place() {
    const row = rowAt(at) - grip;
    const { top, start, end } = move.entry;
    if (isResized) return move.place(move.day, top, end - start + Math.round((row - top) / STEP) * STEP);
    const { left, width } = byId("week-days").getBoundingClientRect();
    const days = week.shown();
    const column = Math.floor(((at.clientX - left) / width) * days.length);
    const day = days[Math.max(0, Math.min(days.length - 1, column))];
    move.place(day, Math.abs(row - top) < STEP / 2 ? top : Math.round(row / STEP) * STEP);
  }

  /** Near an edge the grid scrolls, and resting on a day's button turns to that day. */
  function everyFrame(time) {
    if (listening.signal.aborted || move.isOver) return;
    const under = document.elementFromPoint(at.clientX, at.clientY)?.closest(TURNERS);
    const name = under && (under.id || under.dataset.key);
    if (name !== turner) [turner, since] = [name, time];
    if (under && time - since > TURN_AFTER) {
      since = time;
      under.click();
    } else if (at !== down && isInside(at)) {
      const top = byId("week-heads").getBoundingClientRect().bottom;
      const { bottom } = grid.getBoundingClientRect();
      if (at.clientY > bottom - EDGE) grid.scrollTop += 6;
      if (at.clientY < top && at.clientY > top - EDGE) grid.scrollTop -= 6;
      place();
    }
    requestAnimationFrame(everyFrame);
  }

  function stop(isDropped) {
    clearTimeout(holding);
    listening.abort();
    week.isPressed = false;
    // Not at once, since a redraw would take the block away before its click.
    if (!move) setTimeout(week.catchUp);
    else if (move.isOver) return;
    else if (isDropped) week.drop(true);
    else week.cancel();
  }

  const listen = (type, listener) =>
    addEventListener(type, (event) => event.pointerId === down.pointerId && listener(event), listening);
  week.isPressed = true;
  listen("pointermove", (event) => {
    const isFar = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLACK;
    if (!move && !isFar) return;
    if (!move && isTouch) return stop(false);
    if (!move) lift();
    at = event;
    if (!move.isOver && isInside(at)) place();
  });
  listen("pointerup", (event) => stop(isInside(event)));
  listen("pointercancel", () => stop(false));
}

function rowAt({ clientY }) {
  const { top, height } = byId("week-days").getBoundingClientRect();
  return ((clientY - top) / height) * DAY;
}

function isInside({ clientX, clientY }) {
  const { left, right, top, bottom } = grid.getBoundingClientRect();
  return clientX >= left && clientX <= right && clientY >= top && clientY <= bottom;
}
