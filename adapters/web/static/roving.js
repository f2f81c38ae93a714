// A list as one Tab stop: Up and Down move between rows, Left and Right within one.

const CONTROLS = "a[href], button, summary, input[type=checkbox], [tabindex]";

export const isTyping = ({ target }) =>
  target.matches?.("textarea, select, input:not([type=checkbox])") ?? false;

/**
 * Call it once: it follows later changes to the container. `rows` is a selector, and rows must
 * not nest.
 */
export function rovingList(container, rows = ":scope > *") {
  let stop = null;
  const controlsOf = (row) =>
    [row, ...row.querySelectorAll(CONTROLS)].filter((node) => node.matches(CONTROLS));
  const isUsable = (node) => !node.disabled && node.checkVisibility();
  const allRows = () => [...container.querySelectorAll(rows)];
  const grid = () =>
    allRows()
      .map((row) => controlsOf(row).filter(isUsable))
      .filter((controls) => controls.length);

  function settle() {
    const controls = allRows().flatMap(controlsOf);
    const open = controls.filter((node) => !node.disabled && !node.closest("details:not([open]) > :not(summary)"));
    stop =
      open.find((node) => node === document.activeElement) ??
      open.find((node) => node === stop || (stop?.dataset.key && node.dataset.key === stop.dataset.key)) ??
      open[0];
    for (const node of controls) node.tabIndex = node === stop ? 0 : -1;
  }

  function move(down, across = 0) {
    const lines = grid();
    const at = lines.findIndex((line) => line.includes(document.activeElement));
    if (at < 0) return (stop?.checkVisibility() ? stop : lines[0]?.[0])?.focus();
    const pick = (list, place) => list[Math.max(0, Math.min(place, list.length - 1))];
    pick(pick(lines, at + down), lines[at].indexOf(document.activeElement) + across).focus();
  }

  const STEPS = {
    ArrowDown: [1],
    ArrowUp: [-1],
    ArrowRight: [0, 1],
    ArrowLeft: [0, -1],
    Home: [-Infinity],
    End: [Infinity],
  };
  container.addEventListener("keydown", (event) => {
    const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!STEPS[event.key] || isModified || event.defaultPrevented || isTyping(event)) return;
    if (event.target !== container && event.target !== stop) return;
    event.preventDefault();
    move(...STEPS[event.key]);
  });
  container.addEventListener("focusin", settle);
  new MutationObserver(settle).observe(container, { childList: true, subtree: true });
  settle();
}
