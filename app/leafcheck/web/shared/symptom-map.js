// Outline the places where the model noticed symptoms.

import { html } from "./dom.js";
import { _ } from "./language.js";
import { recall, remember } from "./remembered.js";

const MARKED_FROM = 0.5;
const LONG_SIDE_PX = 640;
const LINE_PX = 4;
// No leaf is magenta. The tint is faint, so that the symptoms stay visible under it.
const LINE = [255, 0, 200, 255];
const TINT = [255, 0, 200, 28];

export const marksAnything = (map) => map?.cells.flat().some((score) => score >= MARKED_FROM);

/** A canvas of the photo's own shape, so that the same CSS fits both alike. */
export function symptomOverlay({ naturalWidth, naturalHeight }, map) {
  const scale = LONG_SIDE_PX / Math.max(naturalWidth, naturalHeight);
  const [width, height] = [naturalWidth, naturalHeight].map((side) => Math.ceil(side * scale));
  const marked = new Uint8Array(width * height).map(
    (zero, at) =>
      scoreAt(map, ((at % width) + 0.5) / width, (Math.floor(at / width) + 0.5) / height) >=
      MARKED_FROM,
  );
  const around = [-LINE_PX, LINE_PX, -LINE_PX * width, LINE_PX * width];
  const pixels = new ImageData(width, height);
  marked.forEach((isMarked, at) => {
    if (isMarked) pixels.data.set(around.every((step) => marked[at + step]) ? TINT : LINE, 4 * at);
  });
  const canvas = html("canvas", { width, height, class: "symptoms", "aria-hidden": "true" });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

/** Interpolates between the cells' centres. `x` and `y` are fractions of the photo. */
function scoreAt({ box: [left, top, right, bottom], cells }, x, y) {
  if (x < left || x > right || y < top || y > bottom) return 0;
  const across = (row) => between(row, (x - left) / (right - left), (score) => score);
  return between(cells, (y - top) / (bottom - top), across);
}

function between(items, fraction, valueOf) {
  const place = Math.max(0, Math.min(fraction * items.length - 0.5, items.length - 1));
  const share = place % 1;
  return (1 - share) * valueOf(items[Math.floor(place)]) + share * valueOf(items[Math.ceil(place)]);
}

/** A checkbox that shows or hides every overlay, and says what they mean. */
export function symptomSwitch() {
  const box = html("input", { type: "checkbox", checked: !recall("localStorage", "marksHidden") });
  const apply = () => document.body.classList.toggle("marks-hidden", !box.checked);
  box.onchange = () => remember("localStorage", "marksHidden", apply());
  apply();
  return html(
    "div",
    {},
    html("label", { class: "switch" }, box, _("Outline what the model noticed")),
    html(
      "p",
      { class: "hint" },
      _("It can miss symptoms or mark harmless spots, and doesn't measure how bad they are."),
    ),
  );
}
