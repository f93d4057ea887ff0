// An incident's page: the clip with its subject's box, and a zoom that follows it.

import { embedded, one, shape } from "./dom.js";
import { decideByKey } from "./review.js";

const CONTEXT = 4; // The zoom is this many of the subject's sizes high.
const LEAST_ZOOM_PX = 90;
const LEAD_S = 2;
const SLACK_S = 0.5;
const SMOOTHING_S = [-0.4, -0.2, 0, 0.2, 0.4];

// Between two sightings the box is interpolated, and beyond the trail it rests at its end.
function boxAt({ times_s: times, boxes }, timeS) {
  const after = times.findIndex((time) => time >= timeS);
  if (after <= 0) return boxes.at(after);
  const share = (timeS - times[after - 1]) / (times[after] - times[after - 1]);
  return boxes[after].map((side, index) => boxes[after - 1][index] * (1 - share) + side * share);
}

const seenAt = ({ times_s: times }, timeS) => timeS >= times[0] - SLACK_S && timeS <= times.at(-1) + SLACK_S;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function zoomAt(subject, timeS, [width, height], aspect) {
  const boxes = SMOOTHING_S.map((shift) => boxAt(subject, timeS + shift));
  const [left, top, right, bottom] = [0, 1, 2, 3].map((side) => boxes.reduce((sum, box) => sum + box[side], 0) / boxes.length);
  const high = Math.min(Math.max(CONTEXT * Math.max(bottom - top, (right - left) / aspect), LEAST_ZOOM_PX), height, width / aspect);
  const wide = high * aspect;
  return [clamp((left + right - wide) / 2, 0, width - wide), clamp((top + bottom - high) / 2, 0, height - high), wide, high];
}

function follow(video) {
  const motion = embedded("motion");
  const [overlay, canvas] = [one("#player svg"), one("#player canvas")];
  const context = canvas.getContext("2d");
  const [x, y, w, h] = motion.box;
  const trails = motion.trails.length ? motion.trails : [{ times_s: [motion.alert_s], boxes: [[x, y, x + w, y + h]] }];

  function draw() {
    if (video.readyState < video.HAVE_CURRENT_DATA) return;
    const size = motion.size_px ?? [video.videoWidth, video.videoHeight];
    const timeS = motion.start_s + video.currentTime;
    const zoom = zoomAt(trails[0], timeS, size, canvas.width / canvas.height);
    const boxes = trails.filter((trail) => seenAt(trail, timeS)).map((trail) => [boxAt(trail, timeS), trail === trails[0]]);
    const rectangle = (kind, [x, y, width, height]) => shape("rect", { class: kind, x, y, width, height });
    overlay.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    overlay.replaceChildren(
      rectangle("window", zoom),
      ...boxes.map(([[l, t, r, b], first]) => rectangle(first ? "subject" : "other", [l, t, r - l, b - t])),
    );
    const [toVideo, toCanvas] = [video.videoWidth / size[0], canvas.width / zoom[2]];
    context.imageSmoothingQuality = "high";
    context.drawImage(video, ...zoom.map((value) => value * toVideo), 0, 0, canvas.width, canvas.height);
    for (const [[l, t, r, b], first] of boxes) {
      Object.assign(context, { strokeStyle: first ? "#ffc933" : "#5ad1ff", lineWidth: 2 });
      context.strokeRect((l - zoom[0]) * toCanvas - 4, (t - zoom[1]) * toCanvas - 4, (r - l) * toCanvas + 8, (b - t) * toCanvas + 8);
    }
  }

  function eachFrame() {
    draw();
    video.requestVideoFrameCallback(eachFrame);
  }

  for (const type of ["loadeddata", "seeked"]) video.addEventListener(type, draw);
  one("#to-alert").addEventListener("click", () => {
    video.pause();
    video.currentTime = motion.alert_s - motion.start_s;
  });
  // The clip begins well before the incident, and an operator has seconds.
  video.currentTime = Math.max(motion.alert_s - motion.start_s - LEAD_S, 0);
  eachFrame();
  // It is refused where the browser forbids it, and the controls are there.
  if (!matchMedia("(prefers-reduced-motion)").matches) video.play().catch(() => {});
}

// The clip may be cut after the page was opened.
let followed = null;
function findVideo() {
  const video = one("#player video");
  if (video && video !== followed) follow((followed = video));
}

findVideo();
document.addEventListener("vibes:refreshed", findVideo);
decideByKey(() => one("#decisions"));
