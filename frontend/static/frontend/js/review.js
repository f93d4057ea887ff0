// An operator's decisions, from a card or from an incident's page.

import { all, fill, on, one, toast, words } from "./dom.js";
import { request } from "./request.js";

const KEYS = { a: "acknowledge", c: "confirm", d: "dismiss", x: "close", u: "undo" };

// Resolves to the dialog's fields, or to nothing if it was cancelled.
function ask(dialog) {
  const form = one("form", dialog);
  form.reset();
  dialog.showModal();
  return new Promise((resolve) => {
    form.onsubmit = ({ submitter }) => resolve(Object.fromEntries(new FormData(form, submitter)));
    dialog.onclose = () => dialog.open || resolve();
  });
}

// `version` is the one on the screen, so a decision never lands on an event that has since changed.
export async function decide(id, version, kind) {
  const dialog = document.getElementById(`ask-${kind}`);
  const fields = dialog ? await ask(dialog) : {};
  if (!fields) return;
  const { quick, ...typed } = fields;
  try {
    const body = { version, ...typed, ...(quick && { reason: quick }) };
    const event = await request(`/api/v1/events/${id}/${kind}/`, { body });
    const names = { action: words.action[kind], category: words.category[event.category] };
    toast(fill(kind === "undo" ? "%(action)s: %(category)s" : gettext("%(action)s: %(category)s. Press U to undo."), names));
    document.dispatchEvent(new CustomEvent("vibes:decided", { detail: { event, kind } }));
  } catch ({ message }) {
    toast(message, "bad");
  }
}

export function onKey(handle) {
  addEventListener("keydown", (event) => {
    const busy = event.target.matches("input, select, textarea") || one("dialog[open]");
    if (!busy && !event.ctrlKey && !event.metaKey && !event.altKey) handle(event.key.toLowerCase(), event);
  });
}

// A key presses the button of the same name in `chosen()`. A held key decides once, not once for each incident.
export function decideByKey(chosen) {
  onKey((key, event) => {
    const button = KEYS[key] && !event.repeat && chosen() && one(`[data-act=${KEYS[key]}]:enabled`, chosen());
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}

on("click", "[data-act]", (button) => {
  const { event, version } = button.closest("[data-event]").dataset;
  decide(event, Number(version), button.dataset.act);
});
on("keydown", "#ask-dismiss", (dialog, { key, target }) => {
  if (!target.matches("input")) all("[name=quick]", dialog)[Number(key) - 1]?.click();
});
