// The coach: events and requests over the socket, readings over HTTP.

const SIGNED_OUT = 4401;
const LONGEST_PAUSE = 3000;

/** Every call names whom this tab was opened for, since the cookie may become another person's. */
export const AS = `as=${document.body.dataset.person}`;

const listeners = new Map();
const unhandled = new Map();
let socket;
let failures = 0;

export function on(types, listener) {
  for (const type of types.split(" ")) {
    listeners.set(type, [...(listeners.get(type) ?? []), listener]);
  }
}

export function emit(event) {
  for (const listener of listeners.get(event.type) ?? []) listener(event);
}

export const showFault = (text) => emit({ type: "fault", text });
export const report = ({ message }) => showFault(message);

export const isOurs = (id) => unhandled.has(id);

/** The request of this tab that an event answers, while it is under way. */
export const requestOf = ({ id, card }) =>
  unhandled.get(id) ?? [...unhandled.values()].find((each) => card && [each.card, each.pressedCard].includes(card));

export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Resolves to the reply, if any, once the coach has dealt with it. Until then it is sent again
 * on each new connection, which is safe: the coach knows a repeat by its id.
 */
export function request(message, id = newId()) {
  const mended = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const json = JSON.stringify({ ...message, id }, mended);
  if (socket?.readyState === WebSocket.OPEN) socket.send(json);
  const pressedCard = message.button?.split(".")[0];
  return new Promise((resolve) => unhandled.set(id, { json, resolve, pressedCard }));
}

export const act = (action, args = [], values = null, opened = null) =>
  request({ type: "act", action, args, values, opened_with: opened });

/**
 * As `request`, for a form. Resolves to `reply`, its answer; `pressed`, the pressed message as it
 * was redrawn; and `refusal`, the words of any.
 */
export async function submit(message) {
  const id = newId();
  const answered = request(message, id);
  const waiting = unhandled.get(id);
  waiting.isOfForm = true;
  const reply = await answered;
  const refusal = waiting.notice ?? (reply ? "" : (await read("refusal", { id })).text);
  return { reply, pressed: waiting.pressed, refusal };
}

export const wasDone = (reply) =>
  reply?.parts.some((part) => part.type === "receipt" && !part.lines.some((line) => line.failed));

/** Rejects with words that are fit to show. */
export async function fetchOk(url, options, ifUnreachable) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(ifUnreachable);
  });
  if (response.status === 401) leave();
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function read(name, query = {}) {
  const url = `/api/${name}?${AS}&${new URLSearchParams(query)}`;
  return (await fetchOk(url, {}, "The coach cannot be reached. This will catch up when it is back.")).json();
}

/** Runs `work` one at a time. Calls made meanwhile become a single further run. */
export function coalesced(work) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work().catch(report);
    }
    isRunning = false;
  };
}

export function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws?${AS}`);
  socket.onopen = () => unhandled.forEach(({ json }) => socket.send(json));
  socket.onmessage = ({ data }) => take(JSON.parse(data));
  socket.onclose = ({ code }) => {
    if (code === SIGNED_OUT) return leave();
    emit({ type: "disconnected" });
    setTimeout(reconnect, Math.min(150 * 2 ** failures++, LONGEST_PAUSE));
  };
}

async function reconnect() {
  // A refused socket does not say why.
  const probe = await fetch(`/?${AS}`, { method: "HEAD" }).catch(() => null);
  if (probe?.status === 401) leave();
  else connect();
}

/** What is still unsent is dropped, so that no question on leaving keeps it on screen. */
export function leave() {
  unhandled.clear();
  location.replace("/");
}

function take(event) {
  failures = 0;
  emit(event);
  if (event.type === "stored" && isOurs(event.id)) unhandled.get(event.id).card = event.card;
  for (const [id, waiting] of unhandled) {
    if (event.type === "reply" && event.card === waiting.card) waiting.reply = event.reply;
    if (event.reply && event.card === waiting.pressedCard) waiting.pressed = event.reply;
    if (["notice", "refused"].includes(event.type) && event.id === id) waiting.notice = event.text;
    if (event.ids?.includes(id) || (event.type === "refused" && event.id === id)) {
      unhandled.delete(id);
      waiting.resolve(waiting.reply);
    }
  }
}

addEventListener("beforeunload", (event) => {
  const isOffline = socket?.readyState !== WebSocket.OPEN;
  if (isOffline && [...unhandled.values()].some(({ card }) => !card)) event.preventDefault();
});
