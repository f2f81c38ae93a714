// Photos and files that wait in the box, to go with the next message.

import { byId, el } from "./dom.js";
import { AS, fetchOk, showFault } from "./server.js";

const THUMBNAIL = 64;

const [tray, picker, view] = ["attached", "file-picker", "chat-view"].map(byId);
const [most, largest] = [picker.dataset.most, picker.dataset.largest].map(Number);
const rows = new Map();

export const attached = () => [...rows.keys()];

export function startAttachments() {
  byId("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    attach(picker.files);
    picker.value = "";
  });
  byId("words").addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Office programs put a picture of the copied words beside them.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach(files);
  });
  // Anywhere on the page, or the browser would leave it to show the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      view.classList.toggle("dropping", type === "dragover");
      if (type !== "drop") return;
      location.hash = "chat";
      attach(event.dataTransfer.files);
    });
  }
}

function attach(files) {
  for (const file of files) {
    if (rows.size === most) return showFault(`A message takes ${most} files. Send the rest after it.`);
    if (file.size > largest) showFault(`${file.name} is over ${largest / 1e6} MB. Send a smaller copy.`);
    else rows.set(file, tray.appendChild(drawFile(file)));
  }
}

export function detach(file) {
  rows.get(file)?.remove();
  rows.delete(file);
}

function drawFile(file) {
  const onclick = () => {
    detach(file);
    byId("words").focus();
  };
  const remove = { type: "button", "aria-label": `Remove ${file.name}`, onclick };
  const row = el("li", {}, el("span", {}, file.name), el("button.quiet", remove, "×"));
  if (file.type.startsWith("image/")) {
    createImageBitmap(file, { resizeHeight: THUMBNAIL }).then(
      (picture) => {
        const canvas = el("canvas", { width: picture.width, height: picture.height });
        canvas.getContext("2d").drawImage(picture, 0, 0);
        row.prepend(canvas);
      },
      () => {}, // The coach reads formats that a browser cannot, and its name is enough.
    );
  }
  return row;
}

/** Resolves to what the message says of its files. Rejects with words that are fit to show. */
export async function upload(files, message) {
  for (const [number, file] of files.entries()) {
    const url = `/files/${message}/${number}?${AS}&${new URLSearchParams({ name: file.name })}`;
    const unsent = `${file.name} could not be sent. Your message is still in the box.`;
    await fetchOk(url, { method: "PUT", body: file }, unsent);
  }
  return files.map(({ name, type }) => ({ name, media_type: type }));
}
