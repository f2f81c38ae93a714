// What was finished and worked on in any range of days.

import { byId, el, refill, styled, valuesOf } from "./dom.js";
import { drawChip } from "./reply.js";
import { coalesced, read } from "./server.js";

const form = byId("figures-form");
const { when, first, last, by } = form.elements;
const NONE = "–";

/** Read only once they have finished typing, since a reload may come at any time. */
let asked = { when: when.value, by: by.value };

export function startFigures() {
  const refresh = coalesced(showRange);
  const ask = (event) => {
    event.preventDefault();
    if (event.target === first || event.target === last) when.value = "";
    asked = valuesOf(form);
    refresh();
  };
  form.addEventListener("change", ask);
  form.addEventListener("submit", ask);
}

export const showFigures = () => Promise.all([showRange(), showReview()]);

async function showRange() {
  const query = asked;
  const found = await read("figures", query).catch((fault) => fault);
  if (query !== asked) return;
  const isFault = found instanceof Error;
  byId("figures-fault").textContent = isFault ? found.message : "";
  byId("figures-range").textContent = isFault ? "" : found.range[0].toUpperCase() + found.range.slice(1);
  if (isFault) return refill(byId("figures-found"));
  for (const field of query.when ? [first, last] : []) {
    if (field !== document.activeElement) field.value = found[field.name];
  }
  const { finished, worked, typical, comparison } = found.total;
  const against = comparison && `${comparison.actual} for ${comparison.estimated} estimated, ${comparison.tasks}`;
  refill(
    byId("figures-found"),
    el(
      "dl.totals",
      {},
      total("Finished", finished.toLocaleString()),
      total("Time worked", worked ?? NONE),
      total("Typical task", typical ?? NONE),
      total("Against estimates", comparison ? difference(comparison) : NONE, against),
    ),
    drawGroups(found.groups, query.by),
    drawEstimates(found.groups, query.by),
    panel("h2", "Goals", found.goals.map(drawGoal), "No goal stood on those days. /goals in the chat sets one."),
  );
}

const total = (name, value, note) =>
  el("div.panel", {}, el("dt", {}, name), el("dd", {}, value), note && el("dd", {}, el("small", {}, note)));
const bar = (share) => styled(el("i.share"), { share: share || 0 });

function difference({ ratio }) {
  const percent = Math.round(Math.abs(ratio - 1) * 100);
  return percent ? `${percent}% ${ratio > 1 ? "over" : "under"}` : "On time";
}

function drawGroups(groups, by) {
  const most = (name) => Math.max(...groups.map((group) => group[name]));
  const [finished, minutes] = [most("finished"), most("minutes")];
  const rows = groups.map((group) => [
    group.name,
    [group.finished.toLocaleString(), bar(group.finished / finished)],
    [group.worked ?? NONE, bar(group.minutes / minutes)],
  ]);
  return table(`By ${by}`, [by, "Finished", "Time worked"], rows, "Nothing was finished, and no time was logged.");
}

function drawEstimates(groups, by) {
  const rows = groups
    .filter(({ comparison }) => comparison)
    .map(({ name, comparison: both }) => [
      [name, el("small", {}, both.tasks)],
      [both.estimated, bar(Math.min(1, 1 / both.ratio))],
      [`${both.actual} (${difference(both).toLowerCase()})`, bar(Math.min(1, both.ratio))],
    ]);
  const nothing = "Give a task an estimate, then start and finish it, and it shows here.";
  return table("Estimate against actual", [by, "Estimated", "Took"], rows, nothing);
}

function table(title, heads, rows, nothing) {
  if (!rows.length) return panel("h2", title, [], nothing);
  const row = ([name, ...cells]) =>
    el("tr", {}, el("th", { scope: "row", dir: "auto" }, name), cells.map((cell) => el("td", {}, cell)));
  const head = el("thead", {}, el("tr", {}, heads.map((name) => el("th", { scope: "col" }, name))));
  const body = el("tbody", {}, rows.map(row));
  return el("section.panel", {}, el("h2", {}, title), el("table", { "aria-label": title }, head, body));
}

function drawGoal({ name, target, figure, weeks }) {
  const week = (each) => {
    const label = `${each.label}: ${each.figure}`;
    return el("span", { role: "img", "aria-label": label, title: label }, bar(each.share));
  };
  return el(
    "li.goal",
    {},
    el("p", {}, el("bdi", {}, name), el("small", {}, target)),
    el("div", {}, figure, el("div.goal-weeks", {}, weeks.map(week))),
  );
}

async function showReview() {
  const week = await read("review");
  const kept = week.planned > 0 && el("small", {}, `Plan kept: ${week.kept} of ${week.planned}`);
  refill(
    byId("figures-review"),
    el("section.panel", {}, el("h3", {}, "Finished each day"), kept, drawDays(week.days)),
    taskPanel("Slipped", week.slipped, "Nothing is overdue."),
    taskPanel("Due in the next seven days", week.coming, "Nothing is due."),
    taskPanel("Untouched for a month", week.stale, "Nothing has gone stale."),
    panel(
      "h3",
      "Where you are heading",
      week.visions.map((vision) => el("li", { dir: "auto" }, vision)),
      "Add a vision under Memory, and your reviews will hold the week against it.",
    ),
  );
}

function drawDays(days) {
  const most = Math.max(1, ...days.map(({ finished }) => finished));
  const column = ({ label, finished }) =>
    el("li", {}, el("b", {}, finished), styled(el("i"), { share: finished / most }), el("small", {}, label));
  return el("ol.each-day", {}, days.map(column));
}

function panel(heading, title, rows, nothing) {
  const list = el("ul.rows", {}, rows.length ? rows : el("li.aside", {}, nothing));
  return el("section.panel", {}, el(heading, {}, title), list);
}

function taskPanel(title, { total, chips }, nothing) {
  const row = (chip) =>
    el("li", {}, el("p", {}, drawChip(chip, "task-name")), el("small", {}, chip.detail));
  const more = total - chips.length;
  const rest = more ? [el("li.aside", {}, `and ${more.toLocaleString()} more`)] : [];
  return panel("h3", title, [...chips.map(row), ...rest], nothing);
}
