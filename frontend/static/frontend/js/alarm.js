// Sound, desktop notices and the bars that say why the watch cannot be trusted.

import { embedded, fill, one, setText, words } from "./dom.js";

const URGENT = 3;
const RING_MS = 3000;
const OFFLINE_GRACE_MS = 20000; // A restart of the server need not wake anyone.
const title = document.title;
const ringing = new Set(embedded("ringing"));
const notices = new Map();
const faults = new Set();
const audio = new AudioContext();
let offlineSince = null;
let signedOut = false;

// As `_ringing` in context.py. Recorded clips wait for the morning.
export const rings = (event) => Boolean(event?.waiting_since) && event.severity >= URGENT && event.clip === null;

export function noteChange({ event_id: id, event, kind }) {
  const fresh = rings(event) && (!ringing.has(id) || kind === "escalated");
  if (rings(event)) ringing.add(id);
  else {
    ringing.delete(id);
    notices.get(id)?.close();
    notices.delete(id);
  }
  if (fresh) {
    ring();
    const body = `${event.location.camera_name}: ${event.description}`;
    notices.set(id, notify(words.category[event.category], body, `event-${id}`, `/incidents/${id}/`));
  }
  show();
}

export function setFault(source, failing) {
  if (failing) faults.add(source);
  else faults.delete(source);
  offlineSince = faults.size ? (offlineSince ?? Date.now()) : null;
  if (failing || source === "socket" || one("#connection").matches(".bad")) {
    const offline = faults.size > 0 || signedOut;
    setText(one("#connection"), offline ? gettext("Offline") : gettext("Live"));
    one("#connection").className = `state ${offline ? "bad" : "good"}`;
  }
  show();
}

export function setSignedOut() {
  if (!signedOut) notify(gettext("VIBES is signed out"), gettext("No alert will arrive until you sign in."), "signed-out");
  signedOut = true;
  setFault("session", true);
}

function notify(heading, body, tag, url) {
  if (window.Notification?.permission !== "granted") return undefined;
  const notice = new Notification(heading, { body, tag, requireInteraction: true });
  notice.onclick = () => {
    focus();
    if (url) open(url);
  };
  return notice;
}

let quietUntil = 0;
function ring() {
  if (audio.state !== "running" || audio.currentTime < quietUntil) return;
  quietUntil = audio.currentTime + 1;
  [880, 660].forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.22;
    const tone = new OscillatorNode(audio, { frequency, type: "triangle" });
    const level = new GainNode(audio);
    level.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.01, start + 0.2);
    tone.connect(level).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.2);
  });
}

function show() {
  const count = ringing.size;
  const sentence = ngettext("%(count)s urgent alert is waiting", "%(count)s urgent alerts are waiting", count);
  setText(one("#waiting strong"), fill(sentence, { count }));
  one("#waiting").hidden = !count;
  one("#offline").hidden = !faults.size || signedOut;
  one("#signed-out").hidden = !signedOut;
  one("#no-sound").hidden = audio.state === "running" || !soundIsKnown;
  one("#allow-notices").hidden = window.Notification?.permission !== "default";
  document.body.classList.toggle("cut-off", faults.size > 0);
  const wanted = `${faults.size ? `${gettext("Offline")} · ` : ""}${count ? `(${count}) ` : ""}${title}`;
  if (document.title !== wanted) document.title = wanted;
}

// A context that is allowed to play also starts out suspended, for a moment.
let soundIsKnown = false;
setTimeout(() => {
  soundIsKnown = true;
  show();
}, 1000);
audio.onstatechange = show;
for (const type of ["click", "keydown"]) addEventListener(type, () => audio.resume());
one("#allow-notices").addEventListener("click", () => Notification.requestPermission().then(show));
setInterval(() => {
  if (ringing.size || signedOut || (offlineSince && Date.now() - offlineSince > OFFLINE_GRACE_MS)) ring();
}, RING_MS);
// So that the bars never cover the end of a page.
new ResizeObserver(([{ target }]) => document.documentElement.style.setProperty("--bars", `${target.offsetHeight}px`)).observe(one("#bars"));
show();
