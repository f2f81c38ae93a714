// Text as paragraphs, lists and tables.

import { el } from "./dom.js";

const BLOCKS = { body: "p", heading: "h2", quote: "blockquote", code: "pre", aside: "p.aside" };
const INDENT = 3;

/** `draw` makes the node of one span. */
export function drawProse({ style, spans }, draw) {
  const isTable = spans.some(({ starts }) => starts === "row" || starts === "cell");
  if (!isTable && spans[0]?.starts !== "item") {
    return el(BLOCKS[style], { dir: "auto" }, spans.map(draw));
  }
  const block = isTable ? drawTable(spans, draw) : drawList(spans, draw);
  return style === "quote" ? el("blockquote", {}, block) : block;
}

function drawTable(spans, draw) {
  const rows = [[[]]];
  for (const span of spans) {
    if (span.starts === "row") rows.push([[]]);
    else if (span.starts === "cell") rows.at(-1).push([]);
    else rows.at(-1).at(-1).push(draw(span));
  }
  const drawRow = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, { dir: "auto" }, cell)));
  const [head, ...body] = rows;
  const table = el(
    "table",
    {},
    el("thead", {}, drawRow("th", head)),
    el("tbody", {}, body.map((cells) => drawRow("td", cells))),
  );
  return el("div.table", { tabindex: 0, role: "group", "aria-label": "Table" }, table);
}

function drawList(spans, draw) {
  const open = [];
  const lastItem = () => open.at(-1).lastChild;
  for (const [at, span] of spans.entries()) {
    if (span.starts !== "item") {
      const endsItem = span.text && spans[at + 1]?.starts;
      lastItem().append(draw(endsItem ? { ...span, text: span.text.trimEnd() } : span));
      continue;
    }
    const [, indent, number] = span.text.match(/^\n?( *)(\d*)/);
    const depth = Math.min(indent.length / INDENT, open.length);
    const tag = number ? "ol" : "ul";
    open.splice(depth + 1);
    if (depth && open[depth]?.localName !== tag) open.splice(depth);
    if (!open[depth]) {
      const list = el(`${tag}.prose`, { dir: "auto" });
      if (depth) lastItem().append(list);
      open.push(list);
    }
    open[depth].append(el("li", { value: number || null }));
  }
  return open[0];
}
