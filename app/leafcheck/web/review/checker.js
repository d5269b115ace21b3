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

const DISPUTED = "Your earlier label, which the model disputes";

export class Checker {
  #batch;
  #labels;
  #picker;
  #ids = [];
  #index = 0;
  /** The batch's last step when the dialog opened. Its Undo goes no further back. */
  #openedAfter = 0;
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
    byId("checker-undo").onclick = () => this.#undo();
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
    this.#openedAfter = this.#batch.lastStep?.id ?? 0;
    fill(byId("checker-last"));
    this.#dialog.showModal();
    this.#goTo(index);
    this.#saveButton.focus({ preventScroll: true });
  }

  /** Undoes the batch's last step, and returns to its photo if that is in view. */
  #undo() {
    const changed = this.#batch.undo();
    const index = changed.length === 1 ? this.#ids.indexOf(changed[0]) : -1;
    this.#goTo(index < 0 ? this.#index : index);
  }

  #afterClick(event) {
    // So that Enter then saves, and doesn't press that button again. `detail` is 0 for a key.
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
    const row = this.#batch.row(this.#ids[index]);
    const { id, path, label, confidence, origin, suggested, result, isOutdated } = row;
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
      html("p", { class: "hint" }, origin === "disputed" ? DISPUTED : `${source}, ${sure}`),
      result && html("p", { class: "hint" }, `Model's verdict: ${HEADLINES[result.outcome]}`),
    );
    fill(byId("checker-candidates"), this.#candidates(row));
    byId("checker-back").disabled = index === 0;
    byId("checker-undo").disabled = (this.#batch.lastStep?.id ?? 0) <= this.#openedAfter;
    // Enter keeps a person's label: the grower's over the model's, and yours over a dispute.
    const chosen = (origin === "model" && suggested) || label;
    this.#picker.offer(new Set([id]), chosen, result?.resembles?.className);
  }

  async #showPicture(shown) {
    const frame = byId("checker-picture");
    showPicture(frame, [new Promise(() => {})]); // blank, so that no earlier photo arrives late
    this.#saveButton.disabled = false;
    const { thumbnail, symptomMap } = await this.#batch.picture(shown.id);
    if (shown !== this.#shown) return;
    byId("checker-symptoms").hidden = !symptomMap;
    // Browsers turn only a JPEG upright just as the service does, which the outlines rely on.
    const file = this.#batch.files.get(shown.id);
    const sources = [file?.type === "image/jpeg" ? file : null, thumbnail];
    await showPicture(frame, sources, "The photo to label", symptomMap);
    if (shown !== this.#shown || frame.querySelector("img")) return;
    setText(frame, "No picture is stored. Add its folder again to see and label it.");
    this.#saveButton.disabled = true;
  }

  /** Any suggestion and the label that it challenges, then the model's likeliest classes. */
  #candidates({ label, origin, suggested, result }) {
    const proposed = [
      { className: suggested, note: "Suggested" },
      { className: origin === "disputed" && label, note: "Yours" },
    ].filter(({ className }) => className);
    const others = (result ? this.#likeliest(result) : []).filter(
      ({ className }) => !proposed.some((one) => one.className === className),
    );
    const candidate = ({ className, note, title = this.#labels.title(className) }) => {
      const text = [title, note].map((words) => html("span", {}, words));
      const choose = () => (this.#picker.label = className);
      return button(text, choose, { class: "candidate", value: className });
    };
    return [...proposed, ...others].slice(0, 3).map(candidate);
  }

  /** The classes in order, after the one outside them that the photo resembles, if any. */
  #likeliest(result) {
    const { label, frame, resembles } = result;
    const hasClasses = label !== NO_LABEL && this.#labels.fit(result) && !isRefused(frame);
    const classes = (hasClasses ? this.#labels.classes : [])
      .map((leaf) => ({ ...leaf, probability: frame.probabilities[leaf.classIndex] }))
      .sort((a, b) => b.probability - a.probability);
    return [resembles && { ...resembles, title: `Resembles: ${classTitle(resembles)}` }, ...classes]
      .filter(Boolean)
      .map((leaf) => ({ ...leaf, note: percent(leaf.probability) }));
  }

  #showChoice() {
    const { label } = this.#picker;
    for (const candidate of byId("checker-candidates").children) {
      candidate.setAttribute("aria-pressed", candidate.value === label);
    }
    const row = this.#batch.row(this.#shown.id);
    const isConfirming = label && [row.label, row.suggested, row.result?.label].includes(label);
    setText(this.#saveButton, isConfirming ? "Confirm label" : "Save correction");
  }
}
