// Small helpers. Text only ever enters the page as text.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
export const fill = (sentence, values) => interpolate(sentence, values, true);
export const words = embedded("words");

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

export function toast(text, tone = "good") {
  const note = Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text });
  one("#toasts").replaceChildren(note);
  setTimeout(() => note.remove(), tone === "bad" ? 10000 : 4000);
}

// Listens on the document, so it also serves what is drawn later.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}
