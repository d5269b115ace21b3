// From a reviewed batch to a better model: how much to check, and the labels file.

import { byId, downloadTable, fill, html, setText } from "../shared/dom.js";
import { counted, groupBy } from "../shared/wording.js";
import { isChecked } from "./batch.js";
import { exportedRows, exportLabels } from "./labels-file.js";
import { alphabetical, rootOf } from "./paths.js";
import { badge } from "./tile.js";

const SAMPLE_SIZE = 30;
const NAMED_FOLDERS = 4;

export class ExportView {
  #batch;
  #labels;
  #rules;

  constructor(batch, labels, openChecker, rules) {
    this.#batch = batch;
    this.#labels = labels;
    this.#rules = rules;
    byId("sample").onclick = () => openChecker(this.#sample());
    byId("export").onclick = () => downloadTable("labels.tsv", exportLabels(batch));
    byId("forget-waiting").onclick = () => {
      const rows = batch.allRows().filter(({ isWaiting }) => isWaiting);
      batch.remove(rows, `Removed ${counted(rows.length, "label")}.`);
    };
  }

  #sample() {
    const unchecked = this.#batch.rows().filter((row) => !isChecked(row));
    const lots = unchecked.map(({ id }) => ({ id, lot: Math.random() }));
    return lots
      .sort((a, b) => a.lot - b.lot)
      .slice(0, SAMPLE_SIZE)
      .map(({ id }) => id);
  }

  render() {
    const rows = exportedRows(this.#batch);
    const checked = rows.filter(isChecked);
    this.#adviseOnLearning(checked);
    this.#adviseOnCalibrating(checked);
    byId("sample").disabled = this.#batch.rows().every(isChecked);
    setText(byId("where-to-save"), whereToSave(rows));
    const waiting = rows.filter(({ isWaiting }) => isWaiting).length;
    byId("waiting").hidden = !waiting;
    setText(
      byId("waiting").firstElementChild,
      `It includes ${counted(waiting, "imported label")} for photos that aren't here.`,
    );
  }

  #adviseOnLearning(checked) {
    const { least, advised } = this.#rules.photosToLearn;
    setText(
      byId("learning-advice"),
      `A new label needs ${least} photos. Aim for ${advised} or more of every label, healthy ` +
        "leaves too, from different plants and days.",
    );
    const line = ([label, { length }]) => {
      const isShort = length < least && this.#labels.isNew(label);
      const count = isShort ? `${length}: needs ${least - length} more` : String(length);
      const kind = isShort ? "warning" : length >= advised ? "accepted" : "";
      return html("li", { class: "row spread" }, this.#labels.title(label), badge(count, kind));
    };
    const byLabel = [...groupBy(checked, ({ label }) => label)];
    fill(byId("label-counts"), byLabel.sort(([, a], [, b]) => a.length - b.length).map(line));
  }

  #adviseOnCalibrating(checked) {
    const { least, advised } = this.#rules.photosToCalibrate;
    const known = new Set(this.#labels.classes.map(({ className }) => className));
    const usable = checked.filter(({ label }) => known.has(label));
    const mistakes = usable.filter(({ origin }) => origin === "corrected").length;
    setText(
      byId("readiness"),
      `You have checked ${counted(usable.length, "photo")} of the model's classes, and corrected ` +
        `${mistakes}. Calibration changes nothing under ${least}, and little under about ` +
        `${advised}. Include healthy and sick leaves.`,
    );
  }
}

/** A browser never says where a file came from, so this can't assume that two share a place. */
function whereToSave(rows) {
  const nested = rows.filter(({ path }) => path.includes("/"));
  const folders = [...new Set(nested.map(({ path }) => rootOf(path)))].sort(alphabetical);
  const loose = rows.length - nested.length;
  const things = [
    ...folders.slice(0, NAMED_FOLDERS).map((folder) => `the folder “${folder}”`),
    folders.length > NAMED_FOLDERS && counted(folders.length - NAMED_FOLDERS, "more folder"),
    loose && `the ${counted(loose, "photo")} that you added without a folder`,
  ].filter(Boolean);
  const isNumbered = rows.some(({ path }) => / \(\d+\)(\.\w+)?$/.test(rootOf(path)));
  return [
    `Its paths are relative, so save it beside ${new Intl.ListFormat("en").format(things) || "the photos"}.`,
    folders.length + loose > 1 &&
      "If those are in different places, first copy them into one folder.",
    isNumbered && "Where this page added a number to a name, rename yours to match.",
  ]
    .filter(Boolean)
    .join(" ");
}
