// Drawing days of the schedule. A row is a minute of the person's clock, as the coach gives it.

import { byId, el, refill, styled } from "./dom.js";

export const DAY = 24 * 60;
/** So that the shortest block can still be read and hit. */
const LEAST_ROWS = 15;

const placed = (node, top, bottom) => styled(node, { top, rows: bottom - top });
const share = ({ taken, room }) => (taken ? Math.min(1, taken / room) : 0);
const loadOf = (day) => [day.clock_change, ...day.load].filter(Boolean);
const drawLoad = (day) => styled(el("i.week-load"), { share: share(day) });

/** Something that runs over midnight is drawn on two days. */
export const keyOf = (day, entry) => `${day.date} ${entry.key}`;

/** `marks` gives an entry's part in a move that is being tried. */
export function drawGrid(days, today, now, marks) {
  styled(byId("week-grid"), { days: days.length });
  refill(byId("week-heads"), days.map((day) => drawHead(day, today)));
  refill(byId("week-days"), days.map((day) => drawDay(day, day.date === today ? now : null, marks)));
}

export function drawStrip(days, chosen, choose) {
  const button = (day) =>
    el(
      "button.quiet",
      {
        "aria-label": `${day.label}: ${loadOf(day).join(", ")}`,
        "aria-pressed": String(day.date === chosen),
        "data-key": day.date,
        onclick: () => choose(day),
      },
      `${day.weekday} `,
      el("b", {}, day.number),
      drawLoad(day),
    );
  refill(byId("week-strip"), days.map(button));
}

const drawHead = (day, today) =>
  el(
    day.date === today ? "div.today" : "div",
    { title: loadOf(day).join(", ") },
    el("p", {}, `${day.weekday} `, el("b", {}, day.number)),
    drawLoad(day),
    el("small", {}, loadOf(day).map((clause) => el("span", {}, clause))),
  );

function drawDay(day, now, marks) {
  const label = [day.label, ...loadOf(day)].join(", ");
  const entries = inLanes(day.entries).map(([entry, lane]) => styled(drawEntry(day, entry, marks), lane));
  return el(
    "div.week-day",
    { role: "group", "aria-label": label, "data-date": day.date },
    day.hours.map((rows) => placed(el("i.week-open"), ...rows)),
    now !== null && placed(el("i.week-now"), 0, now),
    entries,
  );
}

/** Entries that overlap stand side by side. They come in order of their start. */
function inLanes(entries) {
  let ends = [];
  let cluster = [];
  return entries.map((entry) => {
    if (ends.every((end) => end <= entry.top)) [ends, cluster] = [[], []];
    const free = ends.findIndex((end) => end <= entry.top);
    const place = { lane: free < 0 ? ends.length : free };
    ends[place.lane] = Math.max(entry.bottom, entry.top + LEAST_ROWS);
    cluster.push(place);
    for (const each of cluster) each.lanes = ends.length;
    return [entry, place];
  });
}

function drawEntry(day, entry, marks) {
  const { kind, state, title, times } = entry;
  const notes = [state ?? (kind !== "goal" && kind), entry.is_at_risk && "at risk"].filter(Boolean);
  const label = [`${title} ${times}`, day.label, ...notes].join(", ");
  const rows = entry.bottom - entry.top;
  const face = el(
    entry.uuid ? "button.week-face" : "div.week-face",
    { "data-key": keyOf(day, entry), "aria-label": label, title: label, tabindex: -1, role: !entry.uuid && "img" },
    el("bdi", {}, title),
    " ",
    el("small", {}, entry.is_at_risk ? `⚠ ${times}` : times),
  );
  const unpin = { "aria-label": `Unpin: ${title}`, title: "Unpin", tabindex: -1 };
  const node = el(
    "div.week-entry",
    {
      "data-kind": kind,
      "data-block": state,
      "data-side": entry.side,
      "data-at-risk": entry.is_at_risk,
      "data-mark": marks(entry),
      "data-short": rows < 40,
    },
    face,
    kind === "block" && el("i.week-edge"),
    state === "pinned" && el("button.week-unpin", unpin),
  );
  styled(node, { lines: Math.max(1, Math.floor((rows - 23) / 14.5)) });
  return placed(node, entry.top, Math.max(entry.bottom, entry.top + LEAST_ROWS));
}
