// The fields of a form that choose a label, or name one that the model lacks.

import { errorBox, fill, html } from "../shared/dom.js";
import { NO_LABEL } from "./labels.js";
import { nameLabel } from "./routes.js";

const NEW_LABEL = "+";

export class LabelPicker {
  #batch;
  #labels;
  #onChange;
  #select;
  #inputs;
  #naming;
  #known = [];
  #error = html("div", { role: "alert" });

  /** Fills `container`, whose id starts those of the fields. */
  constructor(container, batch, labels, onChange = () => {}) {
    this.#batch = batch;
    this.#labels = labels;
    this.#onChange = onChange;
    const prefix = container.id.split("-")[0];
    const field = (title, control) =>
      html("div", { class: "field" }, html("label", { for: control.id }, title), control);
    const input = (name, placeholder) =>
      html("input", { id: `${prefix}-${name}`, placeholder, required: true, maxlength: 60 });

    this.#select = html("select", { id: `${prefix}-label`, required: true });
    this.#select.onchange = () => (this.label = this.#select.value);
    this.#inputs = [input("plant", "Olive"), input("problem", "Peacock spot, or healthy")];
    const [plant, problem] = this.#inputs;
    this.#naming = html(
      "fieldset",
      { class: "stack tight" },
      field("Plant", plant),
      field("Problem", problem),
    );
    fill(container, field("Label", this.#select), this.#naming, this.#error);
  }

  /** Offers every label of the service and the batch, and `extra`, for the photos with `ids`. */
  offer(ids, label, extra = NO_LABEL) {
    const rows = this.#batch.allRows();
    const inUse = [...rows.flatMap((row) => [row.label, row.suggested]), extra];
    // Without their own, or a typo could never be mended.
    this.#known = this.#labels.newAmong(rows.filter(({ id }) => !ids.has(id)));
    fill(
      this.#select,
      new Option("Choose a label", NO_LABEL),
      new Option("A new plant or problem…", NEW_LABEL),
      this.#labels.optionGroups(inUse),
    );
    this.label = label;
  }

  get label() {
    return this.#select.value;
  }

  set label(label) {
    this.#select.value = label;
    this.#naming.hidden = this.#naming.disabled = label !== NEW_LABEL;
    fill(this.#error);
    this.#onChange();
  }

  /** Calls `save` with the label. A new one is spelt by the service, which may refuse it. */
  submit(save) {
    if (this.label !== NEW_LABEL) return save(this.label);
    const [plant, problem] = this.#inputs.map(({ value }) => value);
    const form = this.#select.form;
    form.inert = true; // or the photo on show could change before the answer comes
    nameLabel(plant, problem, this.#known)
      .finally(() => (form.inert = false))
      .then(
        ({ label }) => form.closest("dialog").open && save(label),
        (error) => {
          fill(this.#error, errorBox(error));
          this.#inputs[1].focus();
        },
      );
  }
}
