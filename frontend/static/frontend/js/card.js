// One incident's card. Its size never depends on what it says, so an update moves nothing.

import { rings } from "./alarm.js";
import { all, fill, one, setText, words } from "./dom.js";
import { clock, showTimes } from "./times.js";

const TONES = { confirmed: "good", rejected: "warn", unverified: "" };

// As `place` in templatetags/console.py.
function placeOf({ road, carriageway, flow, kilometre_post: post, position }) {
  const direction = carriageway === "unknown" ? words.flow[flow] : carriageway;
  const parts = [road, post !== null && fill(gettext("km %(post)s"), { post }), direction, position === "shoulder" && gettext("Shoulder")];
  return parts.filter(Boolean).join(" · ");
}

function handling(event) {
  if (event.waiting_since) return event.overdue ? gettext("Overdue") : words.review.new;
  const review = event.state === "closed" && event.review !== "dismissed" ? gettext("Closed") : words.review[event.review];
  return event.taken_by ? `${review} · ${event.taken_by}` : review;
}

function remarks(event) {
  const silenced = event.lane === "muted" && event.findings.find((finding) => finding.silenced_by)?.silenced_by;
  const cleared = event.clip === null && event.end_s !== null && gettext("Ended");
  return [event.synthetic && gettext("Synthetic"), silenced, event.out_of_view && gettext("Out of view"), cleared].filter(Boolean);
}

export function drawCard(card, event) {
  const part = (name) => one(`.${name}`, card);
  const lead = event.findings.find(({ category }) => category === event.category) ?? event.findings.at(-1);
  const picture = [lead, ...event.findings].find((finding) => finding?.comparison)?.comparison;
  const { id, version, category } = event;
  Object.assign(card.dataset, { event: id, version, category, severity: event.severity });
  card.classList.toggle("ringing", rings(event));
  card.classList.toggle("waiting", Boolean(event.waiting_since));

  one("img", card).hidden = !picture;
  if (picture && one("img", card).getAttribute("src") !== picture) one("img", card).src = picture;
  part("pending").hidden = Boolean(picture);
  setText(part("pending"), lead?.evidence_problem || gettext("The pictures are being cut…"));
  one("h2 a", card).href = `/incidents/${id}/`;
  setText(one("h2 a", card), words.category[category]);
  setText(part("severity"), words.severity[event.severity]);
  const recorded = event.clip !== null && fill(gettext("Clip, at %(time)s"), { time: clock(event.alert_s) });
  const texts = {
    place: [placeOf(event.location), recorded].filter(Boolean).join(" · ") || gettext("Place unknown"),
    source: event.location.camera_name ?? gettext("Uploaded"),
    sentence: event.description,
    handling: handling(event),
    remarks: remarks(event).join(" · "),
  };
  for (const [name, text] of Object.entries(texts)) {
    setText(part(name), text);
    part(name).title = text;
  }
  const asking = event.verdict === "unverified" && lead?.verdict_due;
  setText(part("verdict"), asking ? gettext("Asking the VLM") : words.verdict[event.verdict]);
  part("verdict").className = `verdict state ${asking ? "busy" : TONES[event.verdict]}`;
  one("time", card).dateTime = event.alert_at;
  showTimes(card);

  const [open, dismissed] = [event.state === "open", event.review === "dismissed"];
  const mine = event.taken_by === document.body.dataset.user && !event.waiting_since;
  const allowed = { acknowledge: open && !mine, confirm: !dismissed && event.review !== "confirmed", dismiss: !dismissed, close: open };
  for (const button of all("[data-act]", card)) button.disabled = !allowed[button.dataset.act];
}
