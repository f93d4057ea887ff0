// Sends the chosen files to the API, one after another.

const form = document.querySelector("#upload");
const input = form.elements.file;
const rows = document.querySelector("#uploads");
const maxBytes = Number(form.dataset.maxBytes);
let turn = Promise.resolve();
let unfinished = 0;

function addRow(file) {
  const row = document.querySelector("#upload-row").content.firstElementChild.cloneNode(true);
  row.querySelector("strong").textContent = file.name;
  row.querySelector("button").addEventListener("click", () => row.remove());
  rows.append(row);
  return row;
}

function refuse(row, reason) {
  row.classList.add("bad");
  row.querySelector(".message").textContent = `Not uploaded. ${reason}`;
  row.querySelector("progress").remove();
  row.querySelector("button").textContent = "Dismiss";
}

function reasonOf({ status, response }) {
  if (!status) return "The connection was lost, or the file could not be read.";
  return response?.detail ?? response?.file?.join(" ") ?? `The server answered with status ${status}.`;
}

// XMLHttpRequest, because fetch does not report an upload's progress.
function post(file, row) {
  const request = new XMLHttpRequest();
  const body = new FormData();
  body.append("file", file);
  request.open("POST", form.action);
  request.responseType = "json";
  request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
  request.upload.onprogress = ({ loaded, total }) => (row.querySelector("progress").value = loaded / total);
  row.querySelector(".message").textContent = "Uploading";
  row.querySelector("button").addEventListener("click", () => request.abort());
  request.send(body);
  return new Promise((resolve) => (request.onloadend = () => resolve(request)));
}

async function upload(file, row, alone) {
  const request = row.isConnected && (await post(file, row));
  unfinished -= 1;
  if (!row.isConnected) return;
  if (request.status !== 201) return refuse(row, reasonOf(request));
  row.remove();
  if (alone && !rows.children.length) location.assign(`${request.response.id}/`);
  else htmx.trigger(document.body, "vibes:uploaded");
}

function uploadAll(files) {
  for (const file of files) {
    const row = addRow(file);
    if (file.size > maxBytes) {
      refuse(row, `The file is over the limit of ${maxBytes / 1e6} MB (VIBES_MAX_UPLOAD_MB).`);
    } else {
      unfinished += 1;
      turn = turn.then(() => upload(file, row, files.length === 1));
    }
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
