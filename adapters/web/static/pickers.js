// The control for each kind of setting. Each gives its `nodes`, and its `words()` for /set.
// It `isAdding` to a list, or the value `isUnsaid`, where the controls do not show the value.

import { el } from "./dom.js";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const CLOCK = /\d\d:\d\d/g;
const OTHER = "Other…";

const input = (type, label, more) =>
  el("input", { type, "aria-label": label, required: true, autocomplete: "off", ...more });

function text({ name, label, shown, options, is_secret: isSecret }) {
  const list = options.length > 0 && `options-${name}`;
  const field = input("text", label, { value: isSecret ? "" : shown, list, spellcheck: "false" });
  const offers = list && el("datalist", { id: list }, options.map((value) => el("option", { value })));
  return { nodes: [field, offers], words: () => field.value, isAdding: isSecret };
}

function number({ label, shown }) {
  const field = input("number", label, { value: shown, min: 0 });
  return { nodes: [field], words: () => field.value };
}

function choice({ label, shown, options, example, takes_other: takesOther }) {
  const current = options.find((option) => option.toLowerCase() === shown.toLowerCase());
  const other = input("text", `${label}, in words`, { placeholder: example, hidden: "", disabled: "" });
  const onchange = () => (other.hidden = other.disabled = select.value !== OTHER);
  const select = el(
    "select",
    { "aria-label": label, onchange },
    !current && el("option", { selected: true, disabled: true }, shown),
    options.map((option) => el("option", { selected: option === current }, option)),
    takesOther && el("option", {}, OTHER),
  );
  return { nodes: [select, other], words: () => (other.hidden ? select.value : other.value) };
}

/** One time of day, or two. While it is off, the example stands ready. */
function times({ label, shown, example, takes_off: takesOff }) {
  const values = shown.match(CLOCK) ?? example.match(CLOCK);
  const names = values.length > 1 ? [`${label} from`, `${label} to`] : [label];
  const fields = values.map((value, at) => input("time", names[at], { value }));
  const onchange = () => fields.forEach((field) => (field.hidden = field.disabled = !on.checked));
  const checked = shown.match(CLOCK) !== null;
  const on = el("input", { type: "checkbox", "aria-label": `${label} on`, checked, onchange });
  onchange();
  return {
    nodes: [takesOff && el("label.check", {}, on, "On"), fields],
    isUnsaid: !checked && shown !== "off",
    words: () => (on.checked ? fields.map(({ value }) => value).join("-") : "off"),
  };
}

function weekdays({ shown }) {
  const named = DAYS.map((day) => shown.includes(day));
  const isOn = (at) =>
    shown.includes("-") ? named.indexOf(true) <= at && at <= named.lastIndexOf(true) : named[at];
  const boxes = DAYS.map((value, at) => el("input", { type: "checkbox", value, checked: isOn(at) }));
  return {
    nodes: boxes.map((box) => el("label.check", {}, box, box.value)),
    words: () => boxes.flatMap(({ checked, value }) => (checked ? [value] : [])).join(", "),
  };
}

function dates({ label }) {
  const fields = [input("date", `${label} from`), input("date", `${label} to`, { required: false })];
  const words = () => fields.map(({ value }) => value).filter(Boolean).join(" to ");
  return { nodes: fields, words, isAdding: true };
}

export const PICKERS = { text, number, choice, time: times, hours: times, weekdays, dates };
