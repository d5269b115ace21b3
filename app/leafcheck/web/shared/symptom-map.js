// Outline the places where the model noticed symptoms.

import { html } from "./dom.js";
import { _ } from "./language.js";
import { recall, remember } from "./remembered.js";

const LONG_SIDE_PX = 640;
const LINE_PX = 4;
// No leaf is magenta. The tint is faint, so that the symptoms stay visible under it.
const LINE = "rgb(255 0 200)";
const TINT = "rgb(255 0 200 / 11%)";

export const marksAnything = (map) => map?.outlines.length > 0;

/** A canvas of the photo's own shape, so that the same CSS fits both alike. */
export function symptomOverlay({ naturalWidth, naturalHeight }, { outlines }) {
  const scale = LONG_SIDE_PX / Math.max(naturalWidth, naturalHeight);
  const [width, height] = [naturalWidth, naturalHeight].map((side) => Math.ceil(side * scale));
  const traced = (outline) => `M${outline.map(([x, y]) => [x * width, y * height]).join(" ")}Z`;
  const path = new Path2D(outlines.map(traced).join(""));
  const canvas = html("canvas", { width, height, class: "symptoms", "aria-hidden": "true" });
  const pen = canvas.getContext("2d");
  Object.assign(pen, { fillStyle: TINT, strokeStyle: LINE, lineWidth: 2 * LINE_PX });
  pen.clip(path, "evenodd"); // the outer half of the line would make the area look larger
  pen.fillRect(0, 0, width, height);
  pen.stroke(path);
  return canvas;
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
