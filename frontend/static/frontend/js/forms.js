// Sends each form with `data-api` as JSON, and shows a refusal beside the field at fault.

import { all, on, one, toast } from "./dom.js";
import { refresh } from "./regions.js";
import { request } from "./request.js";

function valueOf(input) {
  const { type, value, dataset } = input;
  if (type === "checkbox") return input.checked;
  if ("list" in dataset) return value.split("\n").map((name) => name.trim()).filter(Boolean);
  if (value === "" && ("omit" in dataset || type === "datetime-local" || type === "select-one")) return undefined;
  if ("json" in dataset) return JSON.parse(value);
  if (type === "number") return value === "" ? null : Number(value);
  return type === "datetime-local" ? new Date(value).toISOString() : value;
}

export function read(form) {
  const body = {};
  for (const input of all("[name]", form)) {
    const [name, key] = input.name.split(".");
    if (input.closest("fieldset.many")) body[name] = [...(body[name] ?? []), ...(input.checked ? [input.value] : [])];
    else if (key) body[name] = { ...body[name], [key]: valueOf(input) };
    else if (input.type !== "file") body[name] = valueOf(input);
  }
  return body;
}

function showRefusal(form, { message, errors = {} }) {
  const named = Object.entries(errors).map(([name, texts]) => [one(`.field [name="${CSS.escape(name)}"]`, form), texts]);
  const placed = named.length && named.every(([input]) => input);
  const say = (where, textContent) =>
    where.append(Object.assign(document.createElement("p"), { className: "errorlist", role: "alert", textContent }));
  if (!placed) return one(".field", form) ? say(form, message) : toast(message, "bad");
  for (const [input, texts] of named) {
    input.ariaInvalid = "true";
    say(input.closest(".field"), texts.join(" "));
  }
  return named[0][0].focus();
}

// Runs `send` with the form's buttons off. Resolves to its answer, or to nothing once the refusal is shown.
export async function attempt(form, send) {
  const buttons = all("button:enabled", form);
  for (const old of all(".errorlist", form)) old.remove();
  for (const input of all("[aria-invalid]", form)) input.ariaInvalid = null;
  for (const button of buttons) button.disabled = true;
  try {
    return await send();
  } catch (refusal) {
    return void showRefusal(form, refusal);
  } finally {
    for (const button of buttons) button.disabled = false;
  }
}

on("submit", "form", async (form, event) => {
  const { api, method, then, secret, done, confirm: question } = form.dataset;
  if (question && !confirm(question)) return event.preventDefault();
  if (!api) return undefined;
  event.preventDefault();
  form.classList.toggle("leaving", Boolean(then));
  const answer = await attempt(form, () => request(api, { method, body: read(form) }));
  if (!answer) return form.classList.remove("leaving");
  if (then) return location.assign(then.replace("{id}", answer.id));
  form.dispatchEvent(new Event("vibes:saved"));
  document.activeElement.blur();
  form.closest("dialog")?.close();
  if (!method && !("keep" in form.dataset)) form.reset();
  if (secret) {
    one("#secret code").textContent = answer[secret];
    one("#secret").showModal();
  } else toast(done ?? gettext("Saved."));
  return refresh();
});

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-print]", () => print());
