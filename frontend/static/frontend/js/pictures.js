// Renews the cameras' pictures that are on the screen, a few at a time.

import { all } from "./dom.js";

const EVERY_MS = 2000;
const AT_ONCE = 2; // A browser opens six connections, and decisions must not queue behind pictures.

function onScreen(image) {
  const { top, bottom } = image.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

async function renewEach(images) {
  for (const image of images) {
    // The old picture stays until the new one has arrived.
    image.src = `${image.dataset.live}?at=${Date.now()}`;
    await image.decode().catch(() => {});
  }
}

async function renew() {
  const images = (document.hidden ? [] : all("img[data-live]").filter(onScreen)).values();
  await Promise.all(Array.from({ length: AT_ONCE }, () => renewEach(images)));
  setTimeout(renew, EVERY_MS);
}

setTimeout(renew, EVERY_MS);
