// Tick photos in the grid, then label or remove them all at once.

import { byId, setText } from "../shared/dom.js";
import { counted } from "../shared/wording.js";
import { LabelPicker } from "./label-picker.js";
import { NO_LABEL } from "./labels.js";

export class Selection {
  #listed = [];
  #ids = new Set();
  #lastToggled = null;
  #onChange;

  constructor(batch, labels, onChange) {
    this.#onChange = onChange;
    const dialog = byId("labeller");
    const picker = new LabelPicker(byId("labeller-picker"), batch, labels);
    const take = () => {
      const rows = this.#listed.filter(({ id }) => this.has(id));
      this.#ids.clear();
      return rows;
    };
    byId("select-all").onclick = () => this.#set(this.#listed, true);
    byId("select-none").onclick = () => this.#set(this.#listed, false);
    byId("remove-selected").onclick = () => {
      const rows = take();
      batch.remove(rows, `Removed ${counted(rows.length, "photo")}.`);
    };
    byId("confirm-suggested").onclick = () => {
      const rows = take().filter(({ suggested }) => suggested);
      const marks = rows.map(({ id, suggested }) => batch.checkedMark(id, suggested));
      batch.mark(marks, `Confirmed ${counted(marks.length, "suggestion")}.`);
    };
    byId("label-selected").onclick = () => {
      setText(byId("labeller-title"), `Label ${counted(this.#ids.size, "photo")}`);
      picker.offer(this.#ids, NO_LABEL);
      dialog.showModal();
    };
    byId("labeller-cancel").onclick = () => dialog.close();
    byId("labeller-form").onsubmit = (event) => {
      event.preventDefault();
      picker.submit((label) => {
        const marks = take().map(({ id }) => batch.checkedMark(id, label));
        batch.mark(marks, `Labelled ${counted(marks.length, "photo")}: ${labels.title(label)}.`);
        dialog.close();
      });
    };
  }

  has(id) {
    return this.#ids.has(id);
  }

  /** With `isRange`, everything from the last one toggled. */
  toggle(id, isRange) {
    const position = (wanted) => this.#listed.findIndex((row) => row.id === wanted);
    const ends = [id, isRange ? this.#lastToggled : id].map(position).filter((at) => at >= 0);
    this.#lastToggled = id;
    this.#set(this.#listed.slice(Math.min(...ends), Math.max(...ends) + 1), !this.has(id));
  }

  #set(rows, isSelected) {
    for (const { id } of rows) this.#ids[isSelected ? "add" : "delete"](id);
    this.#onChange();
  }

  /** `listed` are the rows that pass the filters. No other stays selected. */
  render(listed) {
    this.#listed = listed;
    this.#ids = new Set(listed.map(({ id }) => id).filter((id) => this.has(id)));
    const { size } = this.#ids;
    setText(byId("selected-count"), size ? `${counted(size, "photo")} selected` : "");
    byId("select-all").disabled = listed.length === 0;
    for (const id of ["select-none", "label-selected", "remove-selected"]) byId(id).hidden = !size;
    byId("confirm-suggested").hidden = !listed.some(
      ({ id, suggested }) => suggested && this.has(id),
    );
  }
}
