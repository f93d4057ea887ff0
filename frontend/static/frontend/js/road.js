// A camera's page: what was learned, drawn over its picture, and the editor of zones.

import { embedded, on, one, shape, words } from "./dom.js";

const ARROW_SPACING = 1 / 16; // Of the picture's width.
const form = one("#zone-form");
let corners = null; // Shares of the picture's size, while a zone is being edited.
let editing = null;
let dragged = null;

const overlay = () => one("#view svg");

function learned(arrows, farthest, width) {
  const road = shape("g", { class: "road" }, ...arrows.map((a) => shape("circle", { cx: a.x_px, cy: a.y_px, r: a.scale_px * 0.6 })));
  const spaced = [];
  for (const a of arrows) {
    if (spaced.every((b) => b.flow !== a.flow || Math.hypot(a.x_px - b.x_px, a.y_px - b.y_px) > width * ARROW_SPACING)) spaced.push(a);
  }
  const heads = spaced.map((a) => {
    const degrees = (Math.atan2(a.dy_px_s, a.dx_px_s) * 180) / Math.PI;
    const transform = `translate(${a.x_px} ${a.y_px}) rotate(${degrees}) scale(${width / 700})`;
    return shape("path", { class: `arrow ${a.flow}`, transform, d: "M-10-2H2V-6L11 0 2 6V2H-10z" });
  });
  return farthest ? [road, ...heads, shape("circle", { class: "reach", cx: farthest.x_px, cy: farthest.y_px, r: width / 40 })] : [];
}

function draw() {
  if (!overlay()) return;
  const { arrows, farthest, zones } = embedded("road");
  const { width, height } = overlay().viewBox.baseVal;
  const outline = (points, kind) => shape("polygon", { class: `zone ${kind}`, points: points.map(([x, y]) => `${x * width},${y * height}`).join(" ") });
  const named = zones.filter(({ id }) => id !== editing).flatMap(({ points, kind, name }) => {
    const [x, y] = [width, height].map((side, axis) => (side * points.reduce((sum, point) => sum + point[axis], 0)) / points.length);
    return [outline(points, kind), shape("text", { x, y, "font-size": width / 50 }, `${name} (${words.zone[kind]})`)];
  });
  const handles = (corners ?? []).map(([x, y], index) => shape("circle", { class: "handle", "data-index": index, cx: x * width, cy: y * height, r: width / 110 }));
  overlay().replaceChildren(...(one("#show-learned").checked ? learned(arrows, farthest, width) : []), ...named, ...(corners ? [outline(corners, "draft")] : []), ...handles);
  overlay().classList.toggle("drawing", Boolean(corners));
}

function setCorners(points) {
  corners = points;
  form.elements.points.value = points?.length ? JSON.stringify(points) : "";
  draw();
}

function edit(zone) {
  editing = zone?.id ?? null;
  form.dataset.api = `/api/v1/zones/${zone ? `${zone.id}/` : ""}`;
  form.dataset.method = zone ? "PATCH" : "POST";
  form.elements.name.value = zone?.name ?? "";
  form.elements.kind.value = zone?.kind ?? "ignore";
  form.elements.view.value = one("#road-data").dataset.view;
  form.hidden = false;
  setCorners(zone?.points ?? []);
  form.elements.name.focus({ preventScroll: true });
}

function stop() {
  form.hidden = true;
  editing = null;
  setCorners(null);
}

function shareAt({ clientX, clientY }) {
  const point = new DOMPoint(clientX, clientY).matrixTransform(overlay().getScreenCTM().inverse());
  const { width, height } = overlay().viewBox.baseVal;
  return [point.x / width, point.y / height].map((share) => Number(Math.min(Math.max(share, 0), 1).toFixed(3)));
}

on("click", "[data-zone]", ({ dataset }) => edit(embedded("road").zones.find(({ id }) => id === Number(dataset.zone))));
on("click", "#zone-cancel", stop);
on("click", "#zone-back", () => setCorners(corners.slice(0, -1)));
on("pointerdown", "#view svg.drawing", (svg, event) => {
  dragged = Number(event.target.dataset.index ?? corners.length);
  if (dragged === corners.length) setCorners([...corners, shareAt(event)]);
});
addEventListener("pointermove", (event) => dragged !== null && setCorners(corners.with(dragged, shareAt(event))));
addEventListener("pointerup", () => (dragged = null));
// Corners can be typed too, for those who use no pointer.
on("change", "#zone-form [name=points]", ({ value }) => {
  const numbers = (value.match(/\d*\.?\d+/g) ?? []).map(Number);
  setCorners(numbers.flatMap((y, index) => (index % 2 ? [[numbers[index - 1], y]] : [])));
});
on("change", "#show-learned", draw);
form?.addEventListener("vibes:saved", stop);
document.addEventListener("vibes:refreshed", draw);
draw();
