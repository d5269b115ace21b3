// Show a photo that is held in memory.

import { fill, html } from "./dom.js";
import { _ } from "./language.js";
import { marksAnything, symptomOverlay } from "./symptom-map.js";

const latest = new WeakMap();

/**
 * Fills `frame` with the first of `sources` (blobs, data URLs, or promises of them) that can be
 * decoded, under the outlines of `symptomMap` if there is one.
 */
export async function showPicture(frame, sources, alt = "", symptomMap = null) {
  latest.set(frame, sources);
  frame.replaceChildren();
  let picture = null;
  for (const source of sources) picture ??= await loaded(await source, alt);
  if (latest.get(frame) !== sources) return;
  const overlay = picture && marksAnything(symptomMap) && symptomOverlay(picture, symptomMap);
  fill(frame, picture ?? _("No preview"), overlay);
}

function loaded(source, alt) {
  if (!source) return null;
  const src = source instanceof Blob ? URL.createObjectURL(source) : source;
  // Not draggable, or a slip of the mouse would add the preview as a new photo.
  const image = html("img", { src, alt, draggable: "false" });
  return new Promise((resolve) => {
    image.onload = () => resolve(image);
    image.onerror = () => resolve(null);
  }).finally(() => URL.revokeObjectURL(src));
}
