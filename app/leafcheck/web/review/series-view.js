// Each folder as a series, ordered and scored by the service under the rule panel's settings.

import { arrange, byId, downloadTable, errorBox, fill, setText } from "../shared/dom.js";
import { counted, groupBy } from "../shared/wording.js";
import { isAcceptable, isChecked } from "./batch.js";
import { folderOf } from "./paths.js";
import { scoreFolders } from "./routes.js";
import { RulePanel } from "./rule-panel.js";
import { seriesCard } from "./series-card.js";

const PAGE_SIZE = 40;

export class SeriesView {
  #batch;
  #labels;
  #openChecker;
  #panel;
  /** The last question, as JSON text, and the service's reply. */
  #scored = { question: null, series: [], table: "" };
  #isScoring = false;
  /** What a card shows → the card. One that stays the same keeps the focus. */
  #cards = new Map();
  #shownCount = PAGE_SIZE;

  constructor(batch, labels, openChecker, calibration) {
    this.#batch = batch;
    this.#labels = labels;
    this.#openChecker = openChecker;
    this.#panel = new RulePanel(calibration, () => this.render());
    byId("accept-series").onclick = () => this.#accept();
    byId("export-series").onclick = () => downloadTable("series.tsv", this.#scored.table);
    byId("more-series").onclick = () => {
      this.#shownCount += PAGE_SIZE;
      this.render();
    };
  }

  /** One request at a time, always with the newest settings, so a dragged slider can't flood. */
  async render() {
    if (this.#isScoring) return;
    this.#isScoring = true;
    fill(byId("series-error"));
    try {
      while (!byId("series-view").hidden) {
        const { question, waiting } = this.#ask();
        this.#show(waiting, question !== this.#scored.question);
        if (question === this.#scored.question) break;
        this.#scored = { question, ...(await scoreFolders(question)) };
      }
    } catch (error) {
      fill(
        byId("series-error"),
        errorBox(error, () => this.render()),
      );
    } finally {
      this.#isScoring = false;
    }
  }

  #photos() {
    return this.#batch.allRows().filter(({ isWaiting }) => !isWaiting);
  }

  /** About the folders in which every photo has a current answer, or can't have one. */
  #ask() {
    const isSettled = ({ result, error, isOutdated }) =>
      result ? !isOutdated && this.#labels.fit(result) : error;
    const folders = [...groupBy(this.#photos(), ({ path }) => folderOf(path)).values()];
    const settled = folders.filter((rows) => rows.every(isSettled));
    const photos = settled.flat().map((row) => ({
      path: row.path,
      takenAt: row.takenAt,
      result: row.result?.frame,
      label: isChecked(row) ? row.label : null,
    }));
    const question = JSON.stringify({ photos, ...this.#panel.settings });
    return { question, waiting: folders.length - settled.length };
  }

  /** Each series, with the batch's `rows` for its photos. */
  #withRows() {
    const rows = new Map(this.#photos().map((row) => [row.path, row]));
    const all = this.#scored.series.map((series) => ({
      series,
      rows: series.photos.map(({ path }) => rows.get(path)),
    }));
    return all.filter(({ rows }) => rows.every(Boolean));
  }

  #show(waiting, isStale) {
    const all = this.#withRows();
    const card = ({ series, rows }) => {
      const key = JSON.stringify([series, rows.map(({ id, origin }) => [id, origin])]);
      const open = (index) =>
        this.#openChecker(
          rows.map(({ id }) => id),
          index,
        );
      return [key, this.#cards.get(key) ?? seriesCard(series, rows, this.#labels, open)];
    };
    this.#cards = new Map(all.slice(0, this.#shownCount).map(card));
    arrange(byId("series-list"), [...this.#cards.values()]);

    const doubtful = all.filter(({ series }) => series.flags.length > 0).length;
    const summary = `${doubtful} of ${counted(all.length, "series", "series")} to review.`;
    setText(byId("series-summary"), waiting ? `${summary} ${waiting} not yet diagnosed.` : summary);
    byId("series-list").setAttribute("aria-busy", isStale);
    byId("more-series").hidden = all.length <= this.#shownCount;
    byId("accept-series").disabled = byId("export-series").disabled = isStale || all.length === 0;
  }

  #accept() {
    const holdsBack = (flag) =>
      byId("accept-which").value === "clear" || flag.endsWith("_threshold");
    const clear = this.#withRows().filter(
      ({ series }) => series.findings && !series.flags.some(holdsBack),
    );
    const rows = clear.flatMap((series) => series.rows);
    const photos = counted(rows.filter(isAcceptable).length, "photo");
    this.#batch.accept(rows, `Accepted ${photos} in ${counted(clear.length, "series", "series")}.`);
  }
}
