// The conversation and the box to write in.

import { Answer } from "./answer.js";
import { byId, el } from "./dom.js";
import { emit, isOurs, newId, on, request } from "./server.js";

const NEAR_THE_END = 80;

const [scroller, messages, words, commands] = ["scroller", "messages", "words", "commands"].map(byId);
const answers = new Map();
const questions = new Map();
let isFollowing = true;

const HANDLERS = {
  said: (event) => question(event).classList.remove("unsent"),
  thinking: (event) => answer(event).think(event),
  tool_use: (event) => answer(event).useTool(event),
  tool_result: (event) => answer(event).takeResult(event),
  usage: (event) => answer(event).addUsage(event),
  text: (event) => answer(event).show(event),
  reply: (event) => answer(event).show(event),
  redraw: (event) => answers.get(event.card)?.show(event),
  removed: ({ card }) => {
    answers.get(card)?.node.remove();
    answers.delete(card);
  },
  history: catchUp,
  erased: (event) => {
    answers.clear(); // Their thinking and tool calls may hold the words too.
    catchUp(event);
  },
};

export function startChat() {
  on(Object.keys(HANDLERS).join(" "), (event) => {
    HANDLERS[event.type](event);
    updateChatControls();
  });
  scroller.addEventListener("scroll", () => {
    isFollowing = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
  });
  new ResizeObserver(follow).observe(scroller);
  byId("composer").addEventListener("submit", submit);
  byId("cancel").addEventListener("click", () => {
    request({ type: "say", text: "/cancel" });
    words.focus();
  });
  words.addEventListener("input", typed);
  words.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  });
  commands.addEventListener("click", ({ target }) => {
    words.value = `${target.closest("li")?.dataset.name ?? words.value} `;
    words.focus();
    typed();
  });
  for (const starter of document.querySelectorAll("[data-say]")) {
    starter.addEventListener("click", () => say(starter.dataset.say));
  }
}

function submit(event) {
  event.preventDefault();
  const text = words.value.trim();
  const longest = Number(words.dataset.longest);
  if ([...text].length > longest) {
    const over = `That is over ${longest.toLocaleString()} characters. Send it in parts.`;
    return emit({ type: "fault", text: over });
  }
  words.value = "";
  typed();
  if (text) say(text);
}

function say(text) {
  const id = newId();
  question({ id, text }).classList.add("unsent");
  request({ type: "say", text }, id);
  isFollowing = true;
  words.focus();
  updateChatControls();
}

function typed() {
  words.style.height = "auto";
  words.style.height = `${words.scrollHeight}px`;
  const start = words.value.toLowerCase();
  for (const item of commands.children) item.hidden = !item.dataset.name.startsWith(start);
  commands.hidden = !start || !commands.querySelector("li:not([hidden])");
}

function question({ id, text }) {
  if (!questions.has(id)) questions.set(id, el("p.said", { dir: "auto" }, text));
  return placed(questions.get(id));
}

function answer({ card }) {
  if (!answers.has(card)) answers.set(card, new Answer());
  placed(answers.get(card).node);
  return answers.get(card);
}

const placed = (node) => (node.isConnected ? node : messages.appendChild(node));

/** The server's record replaces ours. Answers keep their folds, and unsent words their place. */
function catchUp({ events }) {
  messages.replaceChildren();
  answers.forEach((each) => each.forgetUsage());
  for (const event of events) HANDLERS[event.type](event);
  for (const [id, node] of questions) {
    if (isOurs(id)) placed(node);
    else if (!node.isConnected) questions.delete(id);
  }
  for (const [card, each] of answers) {
    if (each.isFinished && !each.node.isConnected) answers.delete(card);
  }
}

function updateChatControls() {
  byId("welcome").hidden = messages.childElementCount > 0;
  byId("cancel").hidden = !messages.querySelector(".answer[aria-busy]");
  follow();
}

function follow() {
  if (isFollowing) scroller.scrollTop = scroller.scrollHeight;
}
