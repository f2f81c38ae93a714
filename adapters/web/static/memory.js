// The memory dashboard.

import { ask } from "./dialogs.js";
import { byId, el, onSubmit, refill } from "./dom.js";
import { act, read, wasDone } from "./server.js";

const [search, adder] = ["memory-search", "memory-add"].map(byId);
/** Open editors by memory, so that a refresh does not take away what is being typed. */
const editors = new Map();
let board = { memories: [] };

export function startMemory() {
  search.addEventListener("input", draw);
  onSubmit(adder, async (values) => {
    if (wasDone(await act("add_memory", [], values))) adder.elements.text.value = "";
  });
}

export async function showMemory() {
  board = await read("memories");
  const characters = [board.characters, board.most_characters].map((n) => n.toLocaleString());
  byId("memory-room").textContent =
    `${board.memories.length} of ${board.most_memories} memories · ` +
    `${characters.join(" of ")} characters`;
  draw();
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function draw() {
  const sought = folded(search.value).split(/\s+/).filter(Boolean);
  const found = board.memories.filter(({ type, content }) =>
    sought.every((word) => folded(`${type} ${content}`).includes(word)),
  );
  for (const section of byId("memory-view").querySelectorAll("[data-type]")) {
    const rows = found.filter(({ type }) => type === section.dataset.type).map(drawMemory);
    section.hidden = sought.length > 0 && rows.length === 0;
    refill(section.querySelector("ul"), rows.length ? rows : el("li.aside", {}, "Nothing yet."));
  }
  byId("memory-none").hidden = sought.length === 0 || found.length > 0;
}

function drawMemory(memory) {
  const { name, content, last_day: lastDay, is_shared: isShared } = memory;
  const control = (label, onclick) => {
    const names = { "aria-label": `${label}: ${content}`, "data-key": label + name };
    return el("button.quiet", { ...names, onclick }, label);
  };
  const share = () => act("share_memory", [name, isShared ? "" : "yes"]);
  return (
    editors.get(name) ??
    el(
      "li",
      {},
      el("p", { dir: "auto" }, content, lastDay && el("small", {}, `until ${lastDay}`)),
      board.can_share && control(isShared ? "Unshare" : "Share", share),
      control("Edit", () => edit(memory)),
      control("Delete", () => forget(memory)),
    )
  );
}

function edit({ name, type, content }) {
  const close = () => {
    editors.delete(name);
    draw();
  };
  const wording = { name: "text", value: content, required: true, dir: "auto" };
  const text = el("input", { ...wording, "aria-label": "Wording", "data-key": `Edit${name}` });
  const types = adder.elements.type.cloneNode(true);
  types.value = type;
  types.dataset.key = `type${name}`;
  const form = el(
    "form.memory-form",
    { onkeydown: ({ key }) => key === "Escape" && close() },
    text,
    types,
    el("button.primary", { "data-key": `save${name}` }, "Save"),
    el("button", { type: "button", "data-key": `cancel${name}`, onclick: close }, "Cancel"),
  );
  onSubmit(form, async (values) => {
    const isSame = values.text.trim() === content && values.type === type;
    const opened = { text: content, type };
    if (isSame || wasDone(await act("edit_memory", [name], values, opened))) close();
  });
  editors.set(name, el("li", {}, form));
  draw();
  text.focus();
}

async function forget({ name, content }) {
  const warning = "It cannot be undone, and the stored messages that hold it go with it.";
  const question = [el("blockquote", { dir: "auto" }, content), el("p.aside", {}, warning)];
  if (await ask("Delete this memory?", question, el("button.danger", {}, "Delete for good"))) {
    await act("delete_memory", [name]);
  }
}
