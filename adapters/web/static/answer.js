// One message from the coach.

import { el, refill } from "./dom.js";
import { drawReply } from "./reply.js";
import { rovingList } from "./roving.js";
import { Steps } from "./steps.js";
import { drawTime, setTime } from "./times.js";

const CLOSES = { done: "done", delete: "deleted" };

export class Answer {
  steps = new Steps();
  #body = el("div.reply", { tabindex: -1 });
  #time = drawTime();
  #parts = [];
  #drawn = "";
  /** The rows that were closed from here, as they stood then, by task. */
  #closed = new Map();
  node = el(
    "article.answer",
    { "aria-busy": "true" },
    this.#body,
    el("div.meta", {}, this.#time, this.steps.node),
  );

  constructor() {
    rovingList(this.#body, ":scope > .item:has(.task-name)");
    this.#body.addEventListener("statuspress", ({ detail: { status, uuid } }) => {
      const at = this.#parts.findIndex((part) => part.chip?.uuid === uuid && !part.named_above);
      if (at < 0 || !CLOSES[status]) return;
      this.#closed.set(uuid, { at, part: this.#parts[at], state: CLOSES[status] });
    });
  }

  get isFinished() {
    return this.node.ariaBusy !== "true";
  }

  show({ type, reply, at }) {
    this.node.ariaBusy = type === "text" ? "true" : null;
    if (at) setTime(this.#time, at);
    const drawn = JSON.stringify(reply);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.#parts = this.#withClosed(reply.parts);
    refill(this.#body, drawReply({ parts: this.#parts }));
  }

  /** A list that is built afresh drops a finished task. Its row stays while its receipt does. */
  #withClosed(given) {
    const parts = [...given];
    const receipts = given.flatMap((part) => (part.buttons.length && part.lines) || []);
    for (const [uuid, { at, part, state }] of [...this.#closed].sort(([, a], [, b]) => a.at - b.at)) {
      const now = parts.findIndex((each) => each.chip?.uuid === uuid);
      const isClosed =
        now < 0
          ? receipts.some(({ subject, failed }) => subject === uuid && !failed)
          : parts[now].chip.state === state;
      if (!isClosed) continue;
      if (now >= 0) parts.splice(now, 1);
      parts.splice(at, 0, { ...part, chip: { ...part.chip, state }, spent: true });
    }
    return parts;
  }
}
