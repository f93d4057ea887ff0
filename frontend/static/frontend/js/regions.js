// Keeps a page current by fetching it again and replacing only the regions that differ.
// Whatever else is on it, such as a playing video or a half-written note, is left alone.

import { setFault, setSignedOut } from "./alarm.js";
import { all, one } from "./dom.js";
import { showTimes } from "./times.js";

const LEAST_GAP_MS = 1000;
const RETRY_MS = 2000;
const TIMEOUT_MS = 20000;
const shown = new Map();
let timer;
let running = false;
let again = false;
let lastAt = 0;

// A region with a key is replaced only when that changes. Regions inside it may change on their own.
const stateOf = (region) => region.dataset.key ?? region.outerHTML;
const inUse = (region) => one("dialog[open], :is(input, select, textarea):focus", region);

function merge(page) {
  const focused = document.activeElement;
  for (const region of all("[data-region]", page)) {
    const old = document.getElementById(region.id);
    const state = stateOf(region);
    if (!old || old === region || shown.get(region.id) === state || inUse(old)) continue;
    remember(region);
    old.replaceWith(region);
    showTimes(region);
  }
  if (!focused.isConnected && focused.id) document.getElementById(focused.id)?.focus({ preventScroll: true });
  one("main").dataset.pollS = one("main", page).dataset.pollS;
  document.dispatchEvent(new Event("vibes:refreshed"));
}

function remember(within) {
  for (const region of [within, ...all("[data-region]", within)]) {
    if (region.id) shown.set(region.id, stateOf(region));
  }
}

async function fetchPage() {
  const reply = await fetch(location.href, { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (reply.redirected) return setSignedOut();
  // A reload would cancel the way out of a form that has just removed what this page showed.
  if (one("form.leaving")) return undefined;
  // What this page showed has been removed, or is no longer for this user.
  if ([403, 404].includes(reply.status)) return location.reload();
  if (!reply.ok) throw new Error(reply.statusText);
  return merge(new DOMParser().parseFromString(await reply.text(), "text/html"));
}

export async function refresh() {
  clearTimeout(timer);
  again = running;
  if (running) return;
  running = true;
  const failed = await fetchPage().then(() => false, () => true);
  setFault("page", failed);
  [running, lastAt] = [false, Date.now()];
  if (failed) timer = setTimeout(refresh, RETRY_MS);
  else if (again) refreshSoon();
  else poll();
}

// However many changes arrive, one fetch a second serves them all.
export function refreshSoon() {
  clearTimeout(timer);
  timer = setTimeout(refresh, Math.max(lastAt + LEAST_GAP_MS - Date.now(), 0));
}

function poll() {
  const pollS = Number(one("main").dataset.pollS);
  if (pollS) timer = setTimeout(refresh, pollS * 1000);
}

for (const region of all("[data-region][data-key]")) shown.set(region.id, stateOf(region));
poll();
