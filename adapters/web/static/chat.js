// The conversation.

import { Answer } from "./answer.js";
import { startComposer } from "./composer.js";
import { byId, el } from "./dom.js";
import { addNews, clearNews, startNotifications } from "./news.js";
import { isOurs, newId, on, request } from "./server.js";
import { drawTime, markDays, setTime, useZone } from "./times.js";

const NEAR_THE_END = 80;

const [scroller, messages, words] = ["scroller", "messages", "words"].map(byId);
const answers = new Map();
const questions = new Map();
let isFollowing = true;

const HANDLERS = {
  said: (event) => {
    const node = question(event);
    node.classList.remove("unsent");
    node.querySelector(".said").textContent = event.text; // The coach leaves out any secret.
    setTime(node.querySelector("time"), event.at);
  },
  thinking: (event) => answer(event).steps.think(event),
  tool_use: (event) => answer(event).steps.useTool(event),
  tool_result: (event) => answer(event).steps.takeResult(event),
  usage: (event) => answer(event).steps.addUsage(event),
  text: (event) => answer(event).show(event),
  reply: (event) => answer(event).show(event),
  redraw: (event) => answers.get(event.card)?.show(event),
  removed: ({ card }) => {
    answers.get(card)?.node.remove();
    answers.delete(card);
  },
  history: (event) => {
    useZone(event.zone);
    catchUp(event);
  },
  erased: (event) => {
    answers.clear(); // Their thinking and tool calls may hold the words too.
    catchUp(event);
  },
};

export function startChat() {
  on(Object.keys(HANDLERS).join(" "), (event) => {
    HANDLERS[event.type](event);
    updateChatControls();
    // Scrolling to a new receipt would move the list from under the pointer.
    const redrawn = event.type === "redraw" && answers.get(event.card)?.node;
    if (redrawn && redrawn.matches(":hover, :has(.spent)")) notePlace();
    else follow();
  });
  on("reply", () => isInSight() || addNews(1));
  on("history", ({ unseen }) => isInSight() || addNews(unseen.length));
  scroller.addEventListener("scroll", notePlace);
  messages.addEventListener("mouseleave", follow);
  document.addEventListener("visibilitychange", noteSeen);
  new ResizeObserver(() => {
    follow();
    noteSeen();
  }).observe(scroller);
  byId("news").addEventListener("click", () => {
    showLatest();
    scroller.focus();
  });
  byId("cancel").addEventListener("click", () => say("/cancel"));
  for (const starter of document.querySelectorAll("[data-say]")) {
    starter.addEventListener("click", () => say(starter.dataset.say));
  }
  startComposer(say);
  startNotifications(showLatest);
}

/** `files` have been uploaded under that `id`. */
function say(text, files = [], id = newId()) {
  question({ id, text, files: files.map(({ name }) => name) }).classList.add("unsent");
  request({ type: "say", text, files }, id);
  words.focus();
  updateChatControls();
  showLatest();
}

function question({ id, text, files }) {
  if (!questions.has(id)) {
    const names = files.length > 0 && el("ul.files", {}, files.map((name) => el("li", {}, name)));
    const said = el("p.said", { dir: "auto" }, text);
    questions.set(id, el("div.question", {}, names, said, el("div.meta", {}, drawTime())));
  }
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
  answers.forEach((each) => each.steps.forgetUsage());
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
  markDays(messages.children);
}

/** In another section a reply is a toast, so only a hidden tab or a scrolled chat can miss one. */
const isInSight = () => !document.hidden && (isFollowing || !scroller.checkVisibility());
const noteSeen = () => isInSight() && clearNews();

function notePlace() {
  isFollowing = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
  noteSeen();
}

function showLatest() {
  isFollowing = true;
  follow();
  noteSeen();
}

function follow() {
  if (isFollowing) scroller.scrollTop = scroller.scrollHeight;
}
