// Sends the chosen files one after another, in pieces. The server keeps the pieces, so a broken upload goes on.

import { fill, fromTemplate, one, setText } from "./dom.js";
import { read } from "./forms.js";
import { refresh } from "./regions.js";
import { request } from "./request.js";
import { duration } from "./times.js";

const RETRY_MS = 3000;
const FIRST_PIECE_BYTES = 250000;
const PIECE_S = 2;
const RETRIED = [0, 409, 502, 503, 504];
const form = one("#upload");
const input = form.elements.file;
const rows = one("#uploads");
const mostPieceBytes = Number(form.dataset.pieceBytes);
let turn = Promise.resolve();
let unfinished = 0;

// The same after a reload, when the file is chosen again.
const keyOf = ({ name, size, lastModified }) => `${size} ${lastModified} ${name}`;

async function send(file, details, row, signal) {
  const step = (name, body) => request(`/uploads/${name}/`, { body, signal });
  const whole = { key: keyOf(file), size_bytes: file.size };
  let { offset } = await step("begin", whole);
  const [firstOffset, startedAt] = [offset, performance.now()];
  let pieceBytes = FIRST_PIECE_BYTES;
  while (offset < file.size) {
    // Read first: fetch would report a file that has changed or gone as a lost connection.
    const bytes = await file.slice(offset, offset + pieceBytes).arrayBuffer();
    const body = new FormData();
    body.append("key", whole.key);
    body.append("offset", offset);
    body.append("piece", new Blob([bytes]), "piece");
    ({ offset } = await step("piece", body));
    const bytesPerS = ((offset - firstOffset) * 1000) / (performance.now() - startedAt);
    // Pieces of about two seconds keep the bar moving on a slow link.
    pieceBytes = Math.round(Math.min(Math.max(bytesPerS * PIECE_S, FIRST_PIECE_BYTES), mostPieceBytes));
    one("progress", row).value = offset / file.size;
    const progress = { done: `${Math.floor((100 * offset) / file.size)}%`, left: duration((file.size - offset) / bytesPerS) };
    setText(one(".message", row), fill(gettext("%(done)s sent, %(left)s left"), progress));
  }
  return step("finish", { ...whole, ...details, name: file.name });
}

async function upload(file, details, row, signal) {
  while (!signal.aborted) {
    try {
      return await send(file, details, row, signal);
    } catch ({ status, message }) {
      if (signal.aborted) break;
      if (!RETRIED.includes(status)) {
        row.classList.add("bad");
        setText(one(".message", row), fill(gettext("Not uploaded. %(message)s"), { message }));
        one("progress", row).remove();
        setText(one("button", row), gettext("Dismiss"));
        return null;
      }
      setText(one(".message", row), gettext("The connection broke. The upload will go on from here."));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  // What is left behind expires in a day anyway.
  await request("/uploads/discard/", { body: { key: keyOf(file) } }).catch(() => {});
  return null;
}

function uploadAll(files) {
  const { camera, recorded_at } = read(form);
  for (const file of files) {
    const [row, control] = [fromTemplate("upload-row"), new AbortController()];
    one("strong", row).textContent = file.name;
    one("button", row).addEventListener("click", () => {
      control.abort();
      row.remove();
    });
    rows.append(row);
    unfinished += 1;
    turn = turn.then(async () => {
      const clip = await upload(file, { camera, recorded_at }, row, control.signal);
      unfinished -= 1;
      if (!clip) return;
      row.remove();
      if (files.length === 1 && !rows.children.length) location.assign(`${clip.id}/`);
      else refresh();
    });
  }
}

input.addEventListener("change", () => {
  uploadAll([...input.files]);
  input.value = "";
});
// On the whole page: a file that misses the box would otherwise replace the console.
addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("over");
});
addEventListener("dragleave", () => form.classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("over");
  uploadAll([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => {
  if (unfinished) event.preventDefault();
});
