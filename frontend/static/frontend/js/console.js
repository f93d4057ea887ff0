// What every page of the console does: stay current, say when it is not, and show local times.

import { followChanges } from "./changes.js";

const REDRAW_RETRY_MS = 2000;
const faults = new Set();

function setFault(source, failing) {
  if (failing) faults.add(source);
  else faults.delete(source);
  document.querySelector("#offline").hidden = faults.size === 0;
  const connection = document.querySelector("#connection");
  const [text, tone] = faults.size ? ["Offline", "bad"] : ["Live", "good"];
  if (connection && connection.textContent !== text && (failing || source === "socket")) {
    connection.textContent = text;
    connection.className = `state ${tone}`;
  }
}

function redraw() {
  htmx.trigger(document.body, "vibes:change");
}

document.addEventListener("htmx:afterRequest", ({ detail: { successful, xhr, requestConfig } }) => {
  const region = requestConfig.elt.id;
  // What this page showed has been removed.
  if (xhr.status === 404) return location.reload();
  setFault(region, !successful);
  // The socket will not repeat the change that this request was to show.
  if (!successful && region === "live") setTimeout(redraw, REDRAW_RETRY_MS);
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.querySelector("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `vibes_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}
showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

const { cursor } = document.body.dataset;
if (cursor) followChanges(cursor, { onChange: redraw, onConnected: (connected) => setFault("socket", !connected) });
