// Passing words, and replies that arrive while the chat is out of sight.

import { byId, el, refill } from "./dom.js";
import { drawReply } from "./reply.js";
import { isOurs, on } from "./server.js";

const SHOWN_FOR = 8000;
const MOST = 2;

const toasts = byId("toasts");

export function startToasts() {
  on("fault", ({ text }) => toast(el("p", {}, text)));
  on("notice refused", ({ id, text }) => isOurs(id) && toast(el("p", {}, text)));
  on("reply", ({ card, reply }) => {
    if (!byId("chat-view").checkVisibility()) toast(drawReply(reply), card);
  });
  on("erased", ({ events }) => {
    for (const shown of toasts.querySelectorAll(".toast > .reply")) {
      const kept = events.find(({ type, card }) => type === "reply" && card === shown.dataset.card);
      if (kept) refill(shown, drawReply(kept.reply));
      else shown.parentNode.remove();
    }
  });
  on("redraw", ({ card, reply }) => {
    const shown = toasts.querySelector(`[data-card="${card}"]`);
    if (shown) refill(shown, drawReply(reply));
  });
}

function toast(content, card) {
  const close = el("button.quiet", { "aria-label": "Dismiss", onclick: () => node.remove() }, "×");
  const node = el("div.toast", {}, el("div.reply", { "data-card": card }, content), close);
  toasts.append(node);
  if (toasts.childElementCount > MOST) toasts.firstChild.remove();
  const timer = setInterval(() => {
    if (node.matches(":hover, :focus-within")) return;
    node.remove();
    clearInterval(timer);
  }, SHOWN_FOR);
}
