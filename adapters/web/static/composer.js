// The box to write in.

import { attached, detach, startAttachments, upload } from "./attachments.js";
import { offerCommands, startCommandMenu } from "./command-menu.js";
import { busyWith, byId } from "./dom.js";
import { newId, on, report } from "./server.js";

const DRAFT = "draft";
const COMMAND = /^\s*\/(?:coach\s+)?([a-z]+)[.,:!?]?(?:\s|$)/i;

const [composer, words] = ["composer", "words"].map(byId);
const { person } = document.body.dataset;
/** Kept until a message goes, so that a second try replaces the files of the first. */
let id = newId();

export function startComposer(say) {
  const submit = (event) => {
    event.preventDefault();
    busyWith(composer, () => send(say).catch(report));
  };
  startCommandMenu(fill);
  startAttachments();
  composer.addEventListener("submit", submit);
  words.addEventListener("input", typed);
  words.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  });
  on("erased", forgetDraft);
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  fill(draft?.person === person ? draft.text : words.value);
}

export const forgetDraft = () => sessionStorage.removeItem(DRAFT);

async function send(say) {
  const typedSoFar = words.value;
  const text = typedSoFar.trim();
  const longest = Number(words.dataset.longest);
  if ([...text].length > longest) {
    throw new Error(`That is over ${longest.toLocaleString()} characters. Send it in parts.`);
  }
  // With a file, a command would go to the model.
  const files = COMMAND.test(text) ? [] : attached();
  const named = files.length ? await upload(files, id) : [];
  files.forEach(detach);
  fill(words.value.replace(typedSoFar, ""));
  if (text || named.length) say(text, named, id);
  id = newId();
}

function fill(text) {
  words.value = text;
  typed();
}

function typed() {
  words.style.height = "";
  if (words.value && words.scrollHeight) words.style.height = `${words.scrollHeight}px`;
  offerCommands();
  const command = words.value.match(COMMAND)?.[1].toLowerCase();
  if (!words.value || words.dataset.secret.split(" ").includes(command)) forgetDraft();
  else sessionStorage.setItem(DRAFT, JSON.stringify({ person, text: words.value }));
}
