// One chosen photo, and its tile.

import { button, html } from "../shared/dom.js";
import { _ } from "../shared/language.js";
import { showPicture } from "../shared/picture.js";
import { shrink } from "../shared/shrink.js";
import { classTitle, HEADLINES, outcomeOf } from "../shared/wording.js";

// By the service's error code.
const FAULTS = {
  damaged_image: _("This photo is damaged."),
  empty_image: _("This file is empty."),
  not_an_image: _("This kind of file isn't supported."),
  photo_too_large: _("This photo is too large, or too long and narrow."),
};

export class Photo {
  isRemoved = false;
  #fault = null;
  #shrunk;
  #preview = null;
  #frame = html("div", { class: "picture" });
  #note = html("span", { class: "note" });
  #remove;
  #undo;

  /** `onChange` is called when the photo is removed or brought back. */
  constructor(file, name, onChange) {
    this.name = name;
    this.#shrunk = shrink(file).catch((error) => this.blame(error));
    const toggle = ({ detail: taps }) => {
      if (taps > 1) return; // the page may have scrolled another × under the finger
      this.isRemoved = !this.isRemoved;
      this.annotate();
      (this.isRemoved ? this.#undo : this.#remove).focus({ preventScroll: true });
      onChange();
    };
    const removal = _("Remove {name}", { name });
    this.#remove = button("×", toggle, { class: "remove", "aria-label": removal });
    this.#undo = button(_("Undo"), toggle, { class: "undo", hidden: true });
    const caption = html("span", { class: "name", title: name }, name);
    this.tile = html("li", {}, this.#frame, this.#remove, caption, this.#note, this.#undo);
    this.showIn(this.#frame);
  }

  get isWanted() {
    return !this.isRemoved && !this.#fault;
  }

  /** Resolves to {name, blob, thumbnail}, with no blob if the file can't be read. */
  async upload() {
    return { ...(await this.#shrunk), name: this.name };
  }

  showIn(frame, alt = "", symptomMap = null) {
    const copy = this.#shrunk.then((shrunk) => shrunk?.blob);
    const thumbnail = this.#shrunk.then((shrunk) => shrunk?.thumbnail);
    showPicture(frame, [!symptomMap && thumbnail, this.#preview, copy], alt, symptomMap);
  }

  /** Leaves the photo out from now on. */
  blame(error) {
    this.#fault = FAULTS[error.code] ?? error.message;
    this.annotate();
  }

  /** The photo as the service saw it, for a format that the browser can't be trusted with. */
  setPreview(preview) {
    if (!preview || this.#preview) return;
    this.#preview = preview;
    this.showIn(this.#frame);
  }

  /** `result` is the photo's own, where it explains the answer. */
  annotate(result = null) {
    const state = this.isRemoved ? "removed" : this.#fault ? "faulty" : "";
    this.tile.className = result?.used === false ? "set-aside" : state;
    this.#note.textContent = this.isRemoved ? "" : (this.#fault ?? (result && noteOn(result)));
    this.#remove.hidden = this.isRemoved;
    this.#undo.hidden = !this.isRemoved;
  }
}

function noteOn(result) {
  const outcome = outcomeOf(result);
  if (!result.used) return _("Set aside: {why}", { why: HEADLINES[outcome] });
  const isNamed = outcome === result.verdict;
  return isNamed ? classTitle(result.prediction) : HEADLINES[outcome];
}
