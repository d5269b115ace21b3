// The photos by confidence: flag, tag and accept them, a page of tiles at a time.

import { arrange, byId, html, setText } from "../shared/dom.js";
import { recall, remember } from "../shared/remembered.js";
import { counted, groupBy, twoPlaces } from "../shared/wording.js";
import { isAcceptable, isChecked } from "./batch.js";
import { Histograms } from "./histograms.js";
import { alphabetical, folderOf } from "./paths.js";
import { Selection } from "./selection.js";
import { Tile } from "./tile.js";

const PAGE_SIZE = 60;
const ALL = "/"; // neither a label nor a folder

export class PhotosView {
  #batch;
  #labels;
  #openChecker;
  #histograms;
  #selection;
  #tiles = new Map();
  #classFilter = byId("class-filter");
  #folderFilter = byId("folder-filter");
  #page = 0;
  #openedAt = null;

  constructor(batch, labels, openChecker) {
    this.#batch = batch;
    this.#labels = labels;
    this.#openChecker = openChecker;
    this.#histograms = new Histograms(byId("histograms"), labels, (label) => {
      this.#classFilter.value = label === this.#classFilter.value ? ALL : label;
      this.#refilter();
    });
    this.#selection = new Selection(batch, labels, () => this.render());

    const threshold = byId("threshold");
    const recallThreshold = () => {
      threshold.value = recall("localStorage", "threshold") ?? threshold.value;
    };
    recallThreshold();
    // Another tab has moved it.
    addEventListener("storage", () => {
      recallThreshold();
      this.render();
    });
    threshold.oninput = () => {
      remember("localStorage", "threshold", threshold.value);
      this.render();
    };
    byId("filters").onchange = () => this.#refilter();
    byId("remove-folder").onclick = () => this.#removeFolder();
    byId("previous-page").onclick = () => this.#turn(-1);
    byId("next-page").onclick = () => this.#turn(1);
    byId("tag").onclick = () => this.#tag();
    byId("done").onclick = () => this.#accept();
    // A checked photo's tile moves to the far end. The focus stays where the work is.
    byId("checker").addEventListener("close", () => this.#refocus());
  }

  #isFlagged = ({ confidence }) => confidence < byId("threshold").valueAsNumber;

  #inFolder(rows) {
    const folder = this.#folderFilter.value;
    return folder === ALL ? rows : rows.filter(({ path }) => path.startsWith(`${folder}/`));
  }

  /** What "Tag low-confidence" and "Done" act on: the chosen folder and class, on every page. */
  #inScope() {
    const [rows, chosen] = [this.#inFolder(this.#batch.rows()), this.#classFilter.value];
    return chosen === ALL ? rows : rows.filter(({ label }) => label === chosen);
  }

  #acceptable(rows) {
    return rows.filter((row) => isAcceptable(row) && !this.#isFlagged(row));
  }

  #tag() {
    const rows = this.#inScope();
    const count = rows.filter(this.#isFlagged).length;
    this.#batch.tag(rows, this.#isFlagged, `Tagged ${counted(count, "photo")}.`);
  }

  #accept() {
    const rows = this.#acceptable(this.#inScope());
    this.#batch.accept(rows, `Accepted ${counted(rows.length, "photo")}.`);
  }

  #removeFolder() {
    const rows = this.#inFolder(this.#batch.allRows());
    this.#batch.remove(
      rows,
      `Removed ${this.#folderFilter.value}: ${counted(rows.length, "photo")}.`,
    );
  }

  #refilter() {
    this.#page = 0;
    this.render();
  }

  #turn(pages) {
    this.#page += pages;
    this.render();
    byId("grid").focus({ preventScroll: true });
    byId("grid").scrollIntoView();
  }

  #listed(rows) {
    const status = byId("status-filter").value;
    const special = {
      all: () => true,
      flagged: this.#isFlagged,
      tagged: ({ tagged }) => tagged,
      suggested: ({ suggested }) => suggested,
      checked: isChecked,
    };
    const direction = Number(byId("order").value);
    return rows
      .filter(special[status] ?? (({ origin }) => origin === status))
      .sort((a, b) => direction * (a.confidence - b.confidence) || (a.path < b.path ? -1 : 1));
  }

  render() {
    offer(this.#folderFilter, "All folders", foldersOf(this.#batch), (folder) => folder);
    byId("remove-folder").hidden = this.#folderFilter.value === ALL;
    const title = (label) => this.#labels.title(label);
    const byLabel = groupBy(this.#inFolder(this.#batch.rows()), ({ label }) => label);
    const classes = new Map([...byLabel].sort(([a], [b]) => alphabetical(title(a), title(b))));
    offer(this.#classFilter, "All classes", [...classes.keys()], title);

    const threshold = byId("threshold").valueAsNumber;
    const rows = this.#inScope();
    const listed = this.#listed(rows);
    setText(byId("threshold-value"), twoPlaces(threshold));
    this.#showTriageHint(rows);
    this.#histograms.render(classes, threshold, this.#classFilter.value);
    this.#selection.render(listed);
    this.#showGrid(listed);
  }

  #showTriageHint(rows) {
    const filters = [this.#folderFilter, this.#classFilter].filter(({ value }) => value !== ALL);
    const scope = filters.map(({ selectedOptions }) => selectedOptions[0].text).join(", ");
    const flagged = counted(rows.filter(this.#isFlagged).length, "photo");
    const others = counted(this.#acceptable(rows).length, "undecided photo");
    setText(
      byId("triage-hint"),
      `${scope && `${scope} only: `}${flagged} flagged. Done accepts ${others}, leaving any ` +
        "that are flagged, tagged or have a suggestion. Open a photo to confirm or correct it.",
    );
  }

  #showGrid(rows) {
    const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_SIZE) - 1);
    this.#page = Math.min(this.#page, lastPage);
    const first = this.#page * PAGE_SIZE;
    const shown = rows.slice(first, first + PAGE_SIZE);
    this.#tiles = new Map(shown.map(({ id }) => [id, this.#tiles.get(id) ?? this.#tile(id)]));
    for (const row of shown) {
      this.#tiles.get(row.id).show(row, this.#isFlagged(row), this.#selection.has(row.id));
    }
    arrange(
      byId("grid"),
      [...this.#tiles.values()].map(({ element }) => element),
    );

    const range = `${first + 1}–${first + shown.length} of ${counted(rows.length, "photo")}`;
    setText(byId("page-text"), rows.length ? range : "No photos to show.");
    Object.assign(byId("previous-page"), { hidden: !lastPage, disabled: this.#page === 0 });
    Object.assign(byId("next-page"), { hidden: !lastPage, disabled: this.#page === lastPage });
  }

  #tile(id) {
    const open = () => {
      const ids = this.#listed(this.#inScope()).map((row) => row.id);
      this.#openedAt = [...this.#tiles.keys()].indexOf(id);
      this.#openChecker(ids, Math.max(0, ids.indexOf(id)));
    };
    return new Tile(this.#batch, this.#labels, open, (isRange) =>
      this.#selection.toggle(id, isRange),
    );
  }

  #refocus() {
    if (this.#openedAt === null) return;
    const grid = byId("grid");
    (grid.children[this.#openedAt]?.firstChild ?? grid).focus();
    this.#openedAt = null;
  }
}

/** Those that hold photos, and every folder above them. */
function foldersOf(batch) {
  const folders = new Set([...batch.photos.values()].map(({ path }) => folderOf(path)));
  for (const folder of folders) folders.add(folderOf(folder));
  folders.delete("");
  return [...folders].sort(alphabetical);
}

/** Keeps the options that stay, so that a list that is open during a run isn't disturbed. */
function offer(select, titleOfAll, values, titleOf) {
  const chosen = values.includes(select.value) ? select.value : ALL;
  const existing = new Map([...select.options].map((option) => [option.value, option]));
  const options = [ALL, ...values].map((value) => {
    const option = existing.get(value) ?? html("option", { value });
    setText(option, value === ALL ? titleOfAll : titleOf(value));
    return option;
  });
  arrange(select, options);
  if (select.value !== chosen) select.value = chosen;
}
