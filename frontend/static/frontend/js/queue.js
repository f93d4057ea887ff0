// The live queue. Cards are drawn from the change log itself, so a change costs no request.

import { drawCard } from "./card.js";
import { all, embedded, fill, fromTemplate, on, one, setText, toast } from "./dom.js";
import { decide, decideByKey, onKey } from "./review.js";

const COUNT_EVERY_MS = 2000;
const grid = one("#cards");
const { lane } = grid.dataset;
const [mostCards, laneCount] = [grid.dataset.most, grid.dataset.count].map(Number);
const entries = new Map(); // By id: the event and its card.
const decided = new Map(); // By id, the latest of each event that can be undone from here.
const undoable = [];
let selected = null;
let pointing = false;
let scheduled = false;
let recount = false;

const belongs = (event) => event?.lane === lane && !event.closed_at;
// Gravest first, then what nobody has taken. In the queue the longest wait leads, and elsewhere the latest.
const order = ({ event: a }, { event: b }) =>
  b.severity - a.severity || !a.waiting_since - !b.waiting_since || (lane === "queue" ? a.id - b.id : b.id - a.id);
const standing = () => all(".card:not(.gone)", grid);

function take(id, event) {
  let entry = entries.get(id);
  if (event && decided.get(id)?.version < event.version) decided.set(id, event);
  if (event && entry?.event.version >= event.version) return;
  if (!entry) {
    if (!belongs(event)) return;
    entries.set(id, (entry = { card: fromTemplate("card") }));
    grid.append(entry.card);
  }
  if (event) drawCard(entry.card, (entry.event = event));
  entry.card.inert = entry.card.classList.toggle("gone", !belongs(event));
  // The selection never slides onto another incident, where a key meant for this one would land.
  if (entry.card === selected && entry.card.inert) select(null);
  if (!scheduled) setTimeout(arrange, 50);
  scheduled = true;
}

// Under the pointer nothing moves: newcomers wait at the end, and leavers stay, greyed.
function arrange() {
  scheduled = false;
  const sorted = [...entries.values()].filter(({ card }) => !card.inert).sort(order);
  const fresh = !all(".card", grid).some((card) => card.dataset.placed && !card.inert);
  if (!pointing) {
    const kept = new Set(lane === "queue" ? sorted : sorted.slice(0, mostCards));
    for (const [id, entry] of entries) {
      if (kept.has(entry)) continue;
      if (entry.card === selected) select(null);
      entry.card.remove();
      entries.delete(id);
    }
    const focused = document.activeElement;
    [...kept].forEach(({ card }, index) => grid.children[index] === card || grid.insertBefore(card, grid.children[index]));
    if (document.activeElement !== focused) focused.focus({ preventScroll: true });
    // Those that did not fit have moved up.
    if (laneCount > mostCards && sorted.length < mostCards / 2) location.reload();
  }
  for (const { card } of sorted) card.dataset.placed ??= "yes";
  if (fresh && !selected && sorted.length) select(sorted[0].card);
  const held = pointing && (sorted.length < entries.size || sorted.some(({ card }, index) => grid.children[index] !== card));
  setText(one("#held"), held ? gettext("Order held under the pointer. Press N for the most urgent.") : "");
  one("#empty").hidden = entries.size > 0;
}

function select(card, { reveal = false } = {}) {
  if (selected) selected.ariaCurrent = null;
  selected = card;
  if (!card) return;
  card.ariaCurrent = "true";
  if (reveal) card.focus();
}

function letGo() {
  pointing = false;
  arrange();
}

function step(by) {
  letGo();
  const cards = standing();
  select(cards.at(selected ? (cards.indexOf(selected) + by) % cards.length : 0) ?? null, { reveal: true });
}

// The most urgent that nobody has answered, or else simply the next.
function next() {
  letGo();
  const waiting = standing().filter((card) => card.matches(".waiting"));
  if (waiting.length) select(waiting[(waiting.indexOf(selected) + 1) % waiting.length], { reveal: true });
  else step(1);
}

function undo() {
  const event = decided.get(undoable.at(-1));
  if (event) decide(event.id, event.version, "undo");
  else toast(gettext("There is nothing to undo here. An incident's own page can undo earlier decisions."), "warn");
}

const MOVES = {
  n: next,
  j: () => step(1),
  arrowright: () => step(1),
  k: () => step(-1),
  arrowleft: () => step(-1),
  u: undo,
  "?": () => one("#keys").showModal(),
};
onKey((key, event) => {
  if (key === "enter" && event.target.matches("body, .card") && selected) one("h2 a", selected).click();
  if (!MOVES[key] || (key === "u" && event.repeat)) return;
  event.preventDefault();
  MOVES[key]();
});
decideByKey(() => selected);

document.addEventListener("vibes:change", ({ detail }) => {
  take(detail.event_id, detail.event);
  recount = true;
});
document.addEventListener("vibes:decided", ({ detail: { event, kind } }) => {
  if (!(decided.get(event.id)?.version > event.version)) decided.set(event.id, event);
  if (kind === "undo") undoable.pop();
  else undoable.push(event.id);
  take(event.id, event);
  if (kind === "undo" && entries.has(event.id)) select(entries.get(event.id).card, { reveal: !pointing });
  else if (!selected && !pointing) next();
});
grid.addEventListener("pointermove", ({ movementX, movementY }) => (pointing ||= Boolean(movementX || movementY)));
grid.addEventListener("pointerenter", () => (pointing = true));
grid.addEventListener("pointerleave", letGo);
on("focusin", ".card", (card) => select(card));
on("click", "#waiting a", (link, event) => {
  if (lane !== "queue") return;
  event.preventDefault();
  next();
});
setInterval(() => {
  if (recount) htmx.trigger("#lanes", "recount");
  recount = false;
}, COUNT_EVERY_MS);

for (const event of embedded("events")) take(event.id, event);
arrange();
if (laneCount > mostCards) setText(one("#more span"), fill(gettext("The first %(count)s are shown."), { count: mostCards }));
