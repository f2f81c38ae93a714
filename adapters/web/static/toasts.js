// Passing words, and replies that arrive while the chat is out of sight.

import { byId, el, refill } from "./dom.js";
import { drawReply } from "./reply.js";
import { isOurs, on, requestOf } from "./server.js";
import { asksAboutField } from "./submitting.js";

const SHOWN_FOR = 8000;
const MOST = 2;

const toasts = byId("toasts");

export function startToasts() {
  on("fault", ({ text }) => toast(el("p", {}, text)));
  // A form shows its own refusals and questions, under the field that they are about.
  on("notice refused", (event) => {
    if (isOurs(event.id) && !requestOf(event).isOfForm) toast(el("p", {}, event.text));
  });
  on("reply redraw", (event) => {
    const { type, card, reply } = event;
    const shown = toasts.querySelector(`[data-card="${card}"]`);
    if (shown) return refill(shown, drawReply(reply));
    const asked = requestOf(event);
    if (byId("chat-view").checkVisibility() || (asked?.isOfForm && asksAboutField(reply))) return;
    if (type === "reply" || asked) toast(drawReply(reply), card);
  });
  addEventListener("hashchange", () => {
    if (location.hash !== "#chat") return;
    for (const shown of toasts.querySelectorAll("[data-card]")) shown.parentNode.remove();
  });
  on("erased", ({ events }) => {
    for (const shown of toasts.querySelectorAll(".toast > .reply")) {
      const kept = events.find(({ type, card }) => type === "reply" && card === shown.dataset.card);
      if (kept) refill(shown, drawReply(kept.reply));
      else shown.parentNode.remove();
    }
  });
}

function toast(content, card) {
  const close = el("button.quiet", { "aria-label": "Dismiss", onclick: () => node.remove() }, "×");
  const node = el("div.toast", {}, el("div.reply", { "data-card": card }, content), close);
  toasts.append(node);
  if (toasts.childElementCount > MOST) toasts.firstChild.remove();
  toasts.scrollTop = node.offsetTop - toasts.firstChild.offsetTop;
  const timer = setInterval(() => {
    if (node.matches(":hover, :focus-within")) return;
    node.remove();
    clearInterval(timer);
  }, SHOWN_FOR);
}
