// The dialog that steps through photos, for a person to confirm or correct each label.

import { button, byId, fill, html, setText } from "../shared/dom.js";
import { showPicture } from "../shared/picture.js";
import { symptomSwitch } from "../shared/symptom-map.js";
import {
  capitalised,
  classTitle,
  HEADLINES,
  isRefused,
  percent,
  twoPlaces,
} from "../shared/wording.js";
import { LabelPicker } from "./label-picker.js";
import { NO_LABEL } from "./labels.js";

export class Checker {
  #batch;
  #labels;
  #picker;
  #ids = [];
  #index = 0;
  /** The photo on show, and the decision on it when it was drawn. */
  #shown = null;
  #dialog = byId("checker");
  #saveButton = byId("checker-save");

  constructor(batch, labels) {
    this.#batch = batch;
    this.#labels = labels;
    this.#picker = new LabelPicker(byId("checker-picker"), batch, labels, () => this.#showChoice());
    fill(byId("checker-symptoms"), symptomSwitch());
    byId("checker-close").onclick = () => this.#dialog.close();
    byId("checker-back").onclick = () => this.#goTo(this.#index - 1);
    byId("checker-skip").onclick = () => this.#goTo(this.#index + 1);
    byId("checker-undo").onclick = () => this.undo();
    byId("checker-form").onsubmit = (event) => {
      event.preventDefault();
      this.#picker.submit((label) => this.#save(label));
    };
    this.#dialog.onclick = (event) => this.#afterClick(event);
    this.#dialog.onkeydown = (event) => {
      if (event.key === "Enter") this.#onEnter(event);
    };
    batch.addEventListener("change", ({ detail }) => {
      if (detail === null || !this.#dialog.open) return;
      setText(byId("checker-last"), detail);
      // Another tab may have decided this photo, or removed it.
      const { id, mark } = this.#shown;
      if (batch.marks.get(id) !== mark || !batch.photos.has(id)) this.#goTo(this.#index);
    });
  }

  open(ids, index = 0) {
    this.#ids = ids;
    fill(byId("checker-last"));
    this.#dialog.showModal();
    this.#goTo(index);
    this.#saveButton.focus({ preventScroll: true });
  }

  /** Undoes the batch's last step, and returns to its photo if that is in view. */
  undo() {
    const changed = this.#batch.undo();
    if (!this.#dialog.open) return;
    const index = changed.length === 1 ? this.#ids.indexOf(changed[0]) : -1;
    this.#goTo(index < 0 ? this.#index : index);
  }

  #afterClick(event) {
    // `detail` counts clicks, and is 0 for a key. A second one would confirm a photo unseen.
    if (event.detail > 1 && event.target === this.#saveButton) event.preventDefault();
    // So that Enter then saves, and doesn't press that button again.
    if (event.detail && event.target.closest("button"))
      this.#saveButton.focus({ preventScroll: true });
  }

  #onEnter(event) {
    const isPressable = event.target.matches("button:not([aria-pressed=true])");
    if (event.repeat || !isPressable) event.preventDefault(); // a held key confirms nothing
    if (!event.repeat && !isPressable) this.#saveButton.click();
  }

  #save(label) {
    const [{ id }, next] = [this.#shown, this.#index + 1];
    const mark = this.#batch.checkedMark(id, label);
    const verb = mark.origin === "confirmed" ? "Confirmed" : "Corrected";
    this.#batch.mark([mark], `${verb} ${this.#batch.row(id).path}: ${this.#labels.title(label)}.`);
    this.#saveButton.focus({ preventScroll: true });
    this.#goTo(next);
  }

  #goTo(index) {
    this.#ids = this.#ids.filter((id) => this.#batch.photos.has(id));
    if (index >= this.#ids.length) return this.#dialog.close();
    this.#index = index;
    const { id, path, label, confidence, origin, result, isOutdated } = this.#batch.row(
      this.#ids[index],
    );
    this.#shown = { id, mark: this.#batch.marks.get(id) };
    setText(byId("checker-title"), `Photo ${index + 1} of ${this.#ids.length}`);
    this.#showPicture(this.#shown);
    const source = origin === "model" ? "The model's label" : capitalised(origin);
    const sure =
      isOutdated && origin === "model"
        ? "from an earlier run"
        : `confidence ${twoPlaces(confidence)}`;
    fill(
      byId("checker-about"),
      html("p", { class: "hint" }, path),
      html("strong", {}, this.#labels.title(label)),
      html("p", { class: "hint" }, `${source}, ${sure}`),
      result && html("p", { class: "hint" }, `Model's verdict: ${HEADLINES[result.outcome]}`),
    );
    fill(byId("checker-candidates"), result && this.#candidates(result));
    byId("checker-back").disabled = index === 0;
    byId("checker-undo").disabled = !this.#batch.lastStep;
    this.#picker.offer(label, result?.resembles?.className);
  }

  async #showPicture(shown) {
    const frame = byId("checker-picture");
    showPicture(frame, [new Promise(() => {})]); // blank, so that no earlier photo arrives late
    this.#saveButton.disabled = false;
    const { thumbnail, symptomMap } = await this.#batch.picture(shown.id);
    if (shown !== this.#shown) return;
    byId("checker-symptoms").hidden = !symptomMap;
    await showPicture(
      frame,
      [this.#batch.files.get(shown.id), thumbnail],
      "The photo to label",
      symptomMap,
    );
    if (shown !== this.#shown || frame.querySelector("img")) return;
    setText(frame, "No picture is stored. Add its folder again to see and label it.");
    this.#saveButton.disabled = true;
  }

  /** The likeliest classes, after the one outside them that the photo resembles, if any. */
  #candidates(result) {
    const { label, frame, resembles } = result;
    const hasClasses = label !== NO_LABEL && this.#labels.fit(result) && !isRefused(frame);
    const likeliest = (hasClasses ? this.#labels.classes : [])
      .map((leaf) => ({ ...leaf, probability: frame.probabilities[leaf.classIndex] }))
      .sort((a, b) => b.probability - a.probability);
    const candidate = (leaf) => {
      const title = leaf === resembles ? `Resembles: ${classTitle(leaf)}` : classTitle(leaf);
      const text = [title, percent(leaf.probability)].map((words) => html("span", {}, words));
      const choose = () => (this.#picker.label = leaf.className);
      return button(text, choose, { class: "candidate", value: leaf.className });
    };
    return [resembles, ...likeliest].filter(Boolean).slice(0, 3).map(candidate);
  }

  #showChoice() {
    const { label } = this.#picker;
    for (const candidate of byId("checker-candidates").children) {
      candidate.setAttribute("aria-pressed", candidate.value === label);
    }
    const { origin } = this.#batch.checkedMark(this.#shown.id, label);
    const isConfirming = label !== NO_LABEL && origin === "confirmed";
    setText(this.#saveButton, isConfirming ? "Confirm label" : "Save correction");
  }
}
