// Times in the user's zone, and ages that keep running.

import { all, fill, setText } from "./dom.js";

const dated = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
// Ages follow the server's clock, since a control room's computers are not always set right.
let skewMs = Number(document.body.dataset.now) * 1000 - performance.timeOrigin;
if (Math.abs(skewMs) < 5000) skewMs = 0;

export function clock(timeS) {
  const [hours, minutes, seconds] = [timeS / 3600, (timeS / 60) % 60, timeS % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(seconds)}` : `${minutes}:${two(seconds)}`;
}

export function duration(totalS) {
  const [d, h, m, s] = [totalS / 86400, (totalS / 3600) % 24, (totalS / 60) % 60, totalS % 60].map(Math.floor);
  if (d) return fill(gettext("%(d)s d %(h)s h"), { d, h });
  if (h) return fill(gettext("%(h)s h %(m)s min"), { h, m });
  return m ? fill(gettext("%(m)s min"), { m }) : fill(gettext("%(s)s s"), { s });
}

export function showTimes(within = document, selector = "time[datetime]") {
  for (const time of all(selector, within)) {
    const at = new Date(time.dateTime);
    if ("age" in time.dataset) {
      setText(time, duration(Math.max(Date.now() + skewMs - at, 0) / 1000));
      time.title ||= dated.format(at);
    } else setText(time, dated.format(at));
  }
}

showTimes();
setInterval(() => showTimes(document, "time[data-age][datetime]"), 1000);
// For statistics by hour, and for the dates in filters.
document.cookie = `vibes_zone=${encodeURIComponent(dated.resolvedOptions().timeZone)}; path=/; max-age=31536000; samesite=lax`;
