// What every page of the console does: stay current, say when it is not, and sound the alarm.

import { noteChange, setFault, setSignedOut } from "./alarm.js";
import { followChanges } from "./changes.js";
import { one } from "./dom.js";
import "./forms.js";
import "./pictures.js";
import { refresh, refreshSoon } from "./regions.js";
import { showTimes } from "./times.js";

// A page says which changes it shows: all, or those with this event, clip or camera.
function concernsPage({ event_id: id, event }) {
  const [name, wanted] = one("main").dataset.follow.split(":");
  if (name === "event") return id === Number(wanted);
  return name === "all" || (Boolean(name) && (!event || event[name] === Number(wanted)));
}

document.addEventListener("htmx:beforeOnLoad", (event) => {
  // htmx would go to the sign-in page, where nothing says that the watch has ended.
  if (!event.detail.xhr.getResponseHeader("HX-Redirect")) return;
  event.preventDefault();
  setSignedOut();
});
document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.elt.id === "pulse") setFault("pulse", xhr.status !== 200);
});
document.addEventListener("htmx:afterSwap", ({ target }) => showTimes(target));
document.addEventListener("vibes:decided", () => one("main").dataset.follow && refresh());

one("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `vibes_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

// Once every module has run, so that a page's own script hears each change.
document.addEventListener("DOMContentLoaded", () =>
  followChanges(document.body.dataset.cursor, {
    onChange(change) {
      noteChange(change);
      document.dispatchEvent(new CustomEvent("vibes:change", { detail: change }));
      if (concernsPage(change)) refreshSoon();
    },
    onConnected: (connected) => setFault("socket", !connected),
    onSignedOut: setSignedOut,
  }),
);
