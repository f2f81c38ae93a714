// When each message was sent, on the clock that the coach keeps for the person.

import { el } from "./dom.js";

let clock;
let calendar;

export function useZone(timeZone) {
  // The coach may know a zone that is newer than the browser.
  try {
    clock = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" });
    calendar = new Intl.DateTimeFormat("en-GB", { timeZone, dateStyle: "full" });
  } catch (fault) {
    if (!timeZone) throw fault;
    useZone(undefined);
  }
}

export const drawTime = () => el("time");

export function setTime(node, at) {
  node.dateTime = at;
  node.title = calendar.format(new Date(at));
  node.textContent = clock.format(new Date(at));
}

/** The first message of each day gets its date, which the style sheet draws above it. */
export function markDays(messages) {
  let last;
  for (const message of messages) {
    const day = message.querySelector("time").title || last;
    if (day === last) delete message.dataset.day;
    else message.dataset.day = day;
    last = day;
  }
}
