// Signs of messages that have not been seen: in the chat, in the title and from the browser.

import { byId } from "./dom.js";
import { on, showFault } from "./server.js";

const TITLE = document.title;
const PERMISSIONS = {
  default: "Reminders, plans and nudges, while this page is open",
  granted: "On, while this page is open. The browser’s site settings turn them off.",
  denied: "Blocked in the browser’s site settings",
  missing: "This browser offers none here. They need HTTPS or localhost.",
};

let unseen = 0;

export function addNews(count) {
  unseen += count;
  document.title = unseen ? `(${unseen}) ${TITLE}` : TITLE;
  byId("news").hidden = !unseen;
  byId("news").textContent = `${unseen} new ${unseen === 1 ? "message" : "messages"}`;
}

export const clearNews = () => unseen && addNews(-unseen);

const permission = () => (isSecureContext && window.Notification?.permission) || "missing";

export function startNotifications(showLatest) {
  const shown = new Set();
  on("reply", ({ card, reply, rings }) => {
    if (!rings || permission() !== "granted") return;
    let notification;
    try {
      // The tag makes one notification of the same message in several tabs.
      notification = new Notification(TITLE, { body: wordsOf(reply), tag: card });
    } catch {
      return showFault("This browser shows no notifications from a page.");
    }
    shown.add(notification);
    notification.onclose = () => shown.delete(notification);
    notification.onclick = () => {
      focus();
      location.hash = "chat";
      showLatest();
      notification.close();
    };
  });
  on("erased", () => shown.forEach((notification) => notification.close()));
  byId("notify").addEventListener("click", () => Notification.requestPermission().then(showPermission));
  addEventListener("focus", showPermission);
  showPermission();
}

function showPermission() {
  byId("notify").hidden = permission() !== "default";
  byId("notify-state").textContent = PERMISSIONS[permission()];
}

function wordsOf({ parts }) {
  const line = ({ spans = [], chip }) =>
    chip?.title ?? spans.map(({ text, title }) => text ?? title).join("");
  return parts.map(line).filter(Boolean).join("\n");
}
