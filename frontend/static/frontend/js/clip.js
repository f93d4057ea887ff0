// A clip's page: the player goes to whatever is chosen on the timeline or in the list.

import { on, one, shape, toast } from "./dom.js";

const MARKED_S = 0.5;
const video = () => one("#playback video");

function seek(timeS) {
  if (!video()) return toast(gettext("The video cannot be played yet."), "warn");
  video().currentTime = Math.max(timeS, 0);
  return video().scrollIntoView({ block: "nearest" });
}

// The box is where the subject was at the alert, so it shows only around then.
let marked = null;
function draw() {
  const timeS = video()?.currentTime ?? 0;
  const share = Math.min(timeS / Number(one("#timeline svg")?.dataset.lengthS), 1) || 0;
  one("#timeline .playhead")?.setAttribute("x", `${share * 100}%`);
  const near = marked && Math.abs(timeS - marked.alertS) <= MARKED_S;
  one("#playback svg")?.replaceChildren(...(near ? [shape("rect", { class: "subject", ...marked.box })] : []));
}

on("click", "#timeline svg, [data-seek]", (target, event) => {
  event.preventDefault();
  if (!target.dataset.seek) {
    const { left, width } = target.getBoundingClientRect();
    return seek(((event.clientX - left) / width) * target.dataset.lengthS);
  }
  const [x, y, width, height] = target.dataset.box?.split(" ") ?? [];
  marked = x && { alertS: Number(target.dataset.seek), box: { x, y, width, height } };
  return seek(Number(target.dataset.seek));
});
on("click", "[data-open=miss]", () => {
  video()?.pause();
  const timeS = video()?.currentTime ?? 0;
  one("#miss [name=start_s]").value = timeS.toFixed(1);
  one("#miss [name=end_s]").value = (timeS + 5).toFixed(1);
});
document.addEventListener("timeupdate", draw, true);
document.addEventListener("vibes:refreshed", draw);
