// How an answer came about and what it cost, as one line that opens.

import { el } from "./dom.js";

const TAGS = /<\/?task-[^>]*(>|$)/g;

export class Steps {
  #summary = el("summary");
  #folds = el("div");
  #cost = el("p.usage");
  #counts = new Map();
  #failures = 0;
  #usage = [];
  #thought = null;
  node = el("details.steps", { hidden: true }, this.#summary, this.#folds, this.#cost);

  think({ text }) {
    this.#thought ??= { words: "", node: this.#folds.appendChild(el("p.thinking")) };
    this.#thought.words += text;
    this.#thought.node.textContent = this.#thought.words.replace(TAGS, "");
    this.#counts.set("Thinking", 1);
    this.#sumUp();
  }

  useTool({ name, arguments: given }) {
    this.#thought = null;
    const words = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
    const call = el("pre", {}, JSON.stringify(given, null, 2));
    this.#folds.append(el("details.tool", {}, el("summary", {}, words), call));
    this.#counts.set(words, (this.#counts.get(words) ?? 0) + 1);
    this.#sumUp();
  }

  /** Tools run one at a time, so a result belongs to the last call. */
  takeResult({ text, failed }) {
    const call = this.#folds.lastChild;
    if (!call?.matches(".tool")) return;
    call.append(el("pre.result", {}, text));
    if (!failed) return;
    call.firstChild.append(el("span.fault", {}, " failed"));
    this.#failures += 1;
    this.#sumUp();
  }

  forgetUsage() {
    this.#usage = [];
  }

  addUsage(usage) {
    this.#usage.push(usage);
    const cached = this.#sum("cache_read_tokens");
    const sent = this.#sum("input_tokens") + this.#sum("cache_write_tokens") + cached;
    this.#cost.textContent = joined([
      `${sent.toLocaleString()} tokens in`,
      cached && `${cached.toLocaleString()} from cache`,
      `${this.#sum("output_tokens").toLocaleString()} out`,
    ]);
    this.#sumUp();
  }

  #sum(name) {
    return this.#usage.reduce((total, each) => total + each[name], 0);
  }

  #sumUp() {
    const last = this.#usage.at(-1);
    this.#summary.textContent = joined([
      ...[...this.#counts].map(([words, times]) => (times > 1 ? `${words} ×${times}` : words)),
      this.#failures && `${this.#failures} failed`,
      last && (last.dollars === null ? "Usage" : `$${this.#sum("dollars").toFixed(4)}`),
    ]);
    this.node.hidden = false;
  }
}

const joined = (pieces) => pieces.filter(Boolean).join(" · ");
