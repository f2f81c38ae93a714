// The commands that begin with what has been typed.

import { byId } from "./dom.js";

const [words, menu] = ["words", "commands"].map(byId);
const offered = () => [...menu.children].filter((option) => !option.hidden);
const chosen = () => menu.querySelector("[aria-selected=true]");

/** `fill` puts text in the box. */
export function startCommandMenu(fill) {
  const take = (option) => fill(`${option.dataset.name} `);
  menu.addEventListener("mousedown", (event) => event.preventDefault());
  menu.addEventListener("click", ({ target }) => target.closest("li") && take(target.closest("li")));
  words.addEventListener("blur", close);
  words.addEventListener("keydown", (event) => {
    if (menu.hidden || event.isComposing || event.shiftKey) return;
    const options = offered();
    const at = options.indexOf(chosen());
    if (event.key === "ArrowDown") choose(options[(at + 1) % options.length]);
    else if (event.key === "ArrowUp") choose(options.at(Math.max(at, 0) - 1));
    else if (event.key === "Escape") close();
    else if (event.key === "Tab") take(chosen() ?? options[0]);
    else if (event.key === "Enter" && chosen()) take(chosen());
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
}

export function offerCommands() {
  const start = words.value.toLowerCase();
  for (const option of menu.children) option.hidden = !option.dataset.name.startsWith(start);
  menu.hidden = !start || offered().length === 0 || document.activeElement !== words;
  choose(null);
}

function close() {
  menu.hidden = true;
  choose(null);
}

function choose(option) {
  for (const each of menu.children) each.ariaSelected = String(each === option);
  if (!option) return words.removeAttribute("aria-activedescendant");
  words.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}
