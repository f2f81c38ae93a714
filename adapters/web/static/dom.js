// Building elements. A string always becomes a text node: the page never parses HTML.

export const byId = (id) => document.getElementById(id);

export const isDialogOpen = () => document.querySelector("dialog[open]") !== null;

const present = (children) => children.flat(2).filter((child) => child || child === 0);

/** `name` is a tag with any classes, as in "p.aside". An `on…` property is a listener. */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value);
  }
  node.append(...present(children));
  return node;
}

export function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(`--${name}`, value);
  return node;
}

const keyedIn = (node) => [...node.querySelectorAll("[data-key]")];
const rowOf = (node) => node.closest("li, .item, [data-row]");
const taskOf = (node) => (node.matches("[data-task]") ? node : rowOf(node)?.querySelector("[data-task]"));

/**
 * Replaces the children. Focus returns to the same `data-key`, or else stays with the same task.
 * It never lands on another task's button, where a second Enter would change that task.
 */
export function refill(parent, ...children) {
  const focused = document.activeElement;
  const place = keyedIn(parent).indexOf(focused);
  if (place < 0) return parent.replaceChildren(...present(children));
  const uuid = taskOf(focused)?.dataset.task;
  const ofTask = () => keyedIn(parent).filter((node) => taskOf(node)?.dataset.task === uuid);
  const placeInTask = ofTask().indexOf(focused);
  parent.replaceChildren(...present(children));
  const [all, own] = [keyedIn(parent), ofTask()];
  const same = [...own, ...all].find((node) => node.dataset.key === focused.dataset.key);
  const neighbour = all[place] && taskOf(all[place]);
  const next = same ?? own[placeInTask] ?? (uuid ? own[0] : null) ?? neighbour ?? parent;
  if (next === parent && !parent.hasAttribute("tabindex")) parent.tabIndex = -1;
  next.focus({ preventScroll: true });
}

export const valuesOf = (form) => Object.fromEntries(new FormData(form));

/** Runs `work(values)` for a submitted form, never twice at once. */
export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busyWith(form, () => work(valuesOf(form)));
  });
}

export async function busyWith(node, work) {
  if (node.ariaBusy === "true") return;
  node.ariaBusy = "true";
  try {
    await work();
  } finally {
    node.ariaBusy = null;
  }
}
