// The task list. It keeps only what it is asked to show, and reads the rest afresh each time.

import { byId, el, onSubmit, refill } from "./dom.js";
import { rovingList } from "./roving.js";
import { AS, coalesced, on, read } from "./server.js";
import { sendForm } from "./submitting.js";
import { openTask } from "./task-editor.js";
import { startKeys } from "./task-keys.js";
import { drawGroup } from "./task-rows.js";
import { showSelection, startSelection } from "./task-selection.js";

const SHORTCUTS = [
  ["Today", "due.before:tomorrow"],
  ["Overdue", "+OVERDUE"],
  ["Active", "+ACTIVE"],
  ["Finished", "status:completed"],
];
const EVERYTHING = { filter: "", project: "", page: 0, folded: ["Overdue", "Later"] };
const STORED = `sidecar:${AS}`;
const ONE_MINUTE = 60_000;
const TYPING_PAUSE = 120;
const HELD_AFTER_TOUCH = 1500;

const [sidecar, toggle, input, list] = ["sidecar", "toggle-tasks", "task-filter", "task-list"].map(byId);
const narrow = matchMedia("(max-width: 860px)");
let wanted = { ...EVERYTHING, ...JSON.parse(sessionStorage.getItem(STORED)) };
/** What is on screen: the `query` that it answers, its `groups`, and the `total` that matched. */
let drawn = {};
/** A search that is still being typed. If it cannot be read, the last results stay. */
let unfinished = null;
let typingTimer;
let isPointedAt = false;

export function startSidecar() {
  startOpening();
  startSearch();
  startHolding();
  startSelection();
  startKeys(() => setOpen(true));
  rovingList(list, ".group, .task");
  rovingList(byId("task-chips"));
  byId("task-previous").addEventListener("click", () => turnTo({ page: wanted.page - 1 }));
  byId("task-next").addEventListener("click", () => turnTo({ page: wanted.page + 1 }));
  const adder = byId("task-add");
  onSubmit(adder, (values) =>
    sendForm(adder, { type: "act", action: "add_task", values }, () => {
      // The next task may be half typed by now.
      if (adder.elements.text.value === values.text) adder.reset();
      if (document.activeElement === document.body) adder.elements.text.focus();
    }),
  );
  on("open_task", openTask);
  on("filter", ({ filter }) => {
    choose({ ...EVERYTHING, filter });
    setOpen(true);
    list.focus();
  });
  // The search may hold the words that were erased.
  on("erased", () => choose({ filter: "" }));
  on("history taskwarrior_updated", refresh);
  // "Today" and "overdue" change with the clock.
  setInterval(() => document.hidden || refresh(), ONE_MINUTE);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  setOpen(!narrow.matches);
}

const coversPage = () => narrow.matches && !sidecar.hidden;

function startOpening() {
  toggle.addEventListener("click", () => setOpen(sidecar.hidden));
  narrow.addEventListener("change", () => setOpen(!narrow.matches));
  document.querySelector(".top nav").addEventListener("click", () => narrow.matches && setOpen(false));
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !coversPage() || document.querySelector("dialog")) return;
    if (!byId("task-selection").hidden) return;
    setOpen(false);
    toggle.focus();
  });
}

function setOpen(isOpen) {
  sidecar.hidden = !isOpen;
  toggle.ariaExpanded = String(isOpen);
  document.querySelector("main").hidden = coversPage();
  sidecar.role = coversPage() ? "main" : "complementary";
  return refresh();
}

function startSearch() {
  input.value = wanted.filter;
  byId("task-search").addEventListener("submit", (event) => {
    event.preventDefault();
    choose({ filter: input.value.trim() });
  });
  input.addEventListener("input", () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => {
      turnTo({ filter: input.value.trim(), page: 0 });
      unfinished = wanted;
    }, TYPING_PAUSE);
  });
}

/** Rows keep their places under a pointer, and for a moment after a finger has lifted. */
function startHolding() {
  let timer;
  const release = () => {
    isPointedAt = false;
    if (drawn.isHeld) refresh();
  };
  list.addEventListener("pointerover", ({ target }) => {
    clearTimeout(timer);
    if (target.closest("[data-group]")) isPointedAt = true;
    else release();
  });
  list.addEventListener("pointerleave", ({ pointerType }) => {
    timer = setTimeout(release, pointerType === "mouse" ? 0 : HELD_AFTER_TOUCH);
  });
}

function choose(change) {
  clearTimeout(typingTimer);
  turnTo({ page: 0, ...change });
  input.value = wanted.filter;
}

function turnTo(change) {
  wanted = { ...wanted, ...change };
  wanted.page = Math.max(wanted.page, 0);
  refresh();
}

function toggleFold(name) {
  const others = wanted.folded.filter((each) => each !== name);
  turnTo(wanted.folded.includes(name) ? { folded: others } : { folded: [...others, name], page: 0 });
}

const tasksIn = (groups = []) => groups.flatMap(({ tasks }) => tasks);

/** The groups that have a task on this page, each with those tasks. */
function groupsOf({ groups, tasks }) {
  const chipsIn = (name) => tasks.filter(({ group }) => group === name).map(({ chip }) => chip);
  return groups.map((group) => ({ ...group, tasks: chipsIn(group.name) })).filter(({ tasks }) => tasks.length);
}

const refresh = coalesced(async () => {
  if (sidecar.hidden) return;
  const query = wanted;
  const held = query === drawn.query ? tasksIn(drawn.groups).map(({ uuid }) => uuid) : [];
  const found = await read("tasks", { ...query, held }).catch((fault) => ({ fault: fault.message }));
  if (query !== wanted) return;
  if (found.fault && query === unfinished && drawn.query) {
    wanted = drawn.query;
    unfinished = null;
    return void refresh();
  }
  byId("task-fault").textContent = found.fault ?? "";
  byId("task-total").textContent = found.total?.toLocaleString() ?? "";
  if (!found.fault) return draw(query, found, isPointedAt && held.length > 0);
  drawn = {};
  byId("task-pages").hidden = true;
  refill(list);
  showSelection();
});

function draw(query, found, isHeld) {
  const groups = isHeld ? inPlace(found) : groupsOf(found);
  const isElsewhere = ["filter", "project", "page"].some((name) => query[name] !== drawn.query?.[name]);
  // Drawing the same again would swallow a click that has begun.
  if (query !== drawn.query || JSON.stringify(groups) !== JSON.stringify(drawn.groups)) {
    refill(list, groups.length ? groups.map((group) => drawGroup(group, toggleFold)) : drawNothing());
    showSelection();
  }
  if (isElsewhere) list.scrollTop = 0;
  drawn = { query, groups, isHeld, total: found.total };
  if (isHeld) return;
  query.page = found.page;
  sessionStorage.setItem(STORED, JSON.stringify(query));
  byId("task-pages").hidden = !found.last_page;
  byId("task-page").textContent = `${found.page + 1} of ${found.last_page + 1}`;
  // Not `disabled`, which would drop the focus on reaching the last page.
  byId("task-previous").ariaDisabled = String(found.page === 0);
  byId("task-next").ariaDisabled = String(found.page === found.last_page);
  drawShortcuts(found.projects);
}

/** The rows on screen as they are now, each where it stands. Tasks that were added go below. */
function inPlace(found) {
  const now = new Map(found.held.map((chip) => [chip.uuid, chip]));
  const current = (old) => {
    const chip = now.get(old.uuid) ?? { ...old, state: "gone" };
    return { ...chip, detail: chip.detail || old.detail };
  };
  const totalOf = (name) => found.groups.find((group) => group.name === name)?.total ?? 0;
  const kept = drawn.groups.map((group) => ({
    ...group,
    total: group.can_fold ? group.total : totalOf(group.name),
    tasks: group.tasks.map(current),
  }));
  if (found.total <= drawn.total) return kept;
  const added = groupsOf(found)
    .map((group) => ({ ...group, can_fold: false, tasks: group.tasks.filter(({ uuid }) => !now.has(uuid)) }))
    .filter(({ tasks }) => tasks.length);
  if (added[0]?.name === kept.at(-1).name) kept.at(-1).tasks.push(...added.shift().tasks);
  return [...kept, ...added];
}

function drawShortcuts(projects) {
  const chip = (key, label, isPressed, change) => {
    const onclick = () => choose(change);
    return el("button", { "aria-pressed": String(isPressed), "data-key": key, onclick }, label);
  };
  const toggling = (name, label, value) =>
    chip(`${name}:${value}`, label, wanted[name] === value, { [name]: wanted[name] === value ? "" : value });
  refill(
    byId("task-shortcuts"),
    chip("all", "All", !wanted.filter && !wanted.project, EVERYTHING),
    SHORTCUTS.map(([label, filter]) => toggling("filter", label, filter)),
    [...new Set([...projects, wanted.project])].map((name) => name && toggling("project", name, name)),
  );
}

function drawNothing() {
  const [title, hint] =
    wanted.filter || wanted.project
      ? ["Nothing matches", "Try other words, or choose All."]
      : ["Your list is clear", "Add a task below, or tell the coach what is on your mind."];
  return el("div.empty", {}, el("h2", {}, title), el("p", {}, hint));
}
