// The photos under review, and what people have decided about them.
//
// The model's answers (`photos`) and people's decisions (`marks`) are kept apart. A run writes only
// the first, so it can never change a label that somebody accepted, confirmed or corrected.

import { recall, remember, STORAGE_NAME } from "../shared/remembered.js";
import { NO_LABEL } from "./labels.js";
import { upgraded, upgradedPicture } from "./upgrade.js";

const UNDO_STEPS = 100;
const REMEMBERED_REMOVALS = 10_000;
export const MAX_PHOTOS = 2000;
export const ORIGINS = ["model", "accepted", "confirmed", "corrected", "disputed"];
export const UNDECIDED = {
  label: NO_LABEL,
  confidence: 0,
  origin: "model",
  suggested: NO_LABEL,
  tagged: false,
};

export const isChecked = ({ origin }) => origin === "confirmed" || origin === "corrected";
export const isAcceptable = (row) =>
  row.origin === "model" && !row.tagged && !row.suggested && !row.isOutdated && row.label;
export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** Emits "change". Its `detail` says in words what a person did, and is null during a run. */
export class Batch extends EventTarget {
  /** id → {path, size, checksum, takenAt?, result?, error?} */
  photos = new Map();
  /**
   * id → {path, checksum?, label?, confidence?, origin?, suggested?, tagged?}; may wait for its
   * photo. A `suggested` label is somebody else's, and stays until a person checks the photo.
   */
  marks = new Map();
  /** number → {id, description, before: [id, mark]s, removed?: [id, photo]s} */
  history = new Map();
  /** id → File. A browser gives these up on reload. */
  files = new Map();
  #storage;
  #otherTabs = new BroadcastChannel(STORAGE_NAME);
  #rows = null;

  static async restore(storage) {
    const batch = new Batch();
    batch.#storage = storage;
    const restored = Promise.all(["photos", "marks", "history"].map(storage.entries)).then(
      (tables) => batch.#apply(tables.flat().map(upgraded)),
    );
    batch.#otherTabs.onmessage = ({ data }) => restored.then(() => batch.#apply(...data));
    await restored;
    return batch;
  }

  /** `entries` are [table, id, record]; a missing record deletes. */
  #save(entries, description = null) {
    if (entries.length) this.#storage.save(entries);
    this.#otherTabs.postMessage([entries, description]);
    this.#apply(entries, description);
  }

  #apply(entries, description = null) {
    for (const [table, id, record] of entries) {
      if (record) this[table]?.set(id, record);
      else this[table]?.delete(id);
    }
    this.#rows = null;
    this.dispatchEvent(new CustomEvent("change", { detail: description }));
  }

  /** A photo with its label in force, or a label that waits for its photo. */
  row(id) {
    this.#rows ??= this.#joined();
    return this.#rows.get(id);
  }

  allRows() {
    this.#rows ??= this.#joined();
    return [...this.#rows.values()];
  }

  /** Every photo that has an answer, from the model or from a person. */
  rows() {
    return this.allRows().filter((row) => !row.isWaiting && (row.result || row.origin !== "model"));
  }

  #joined() {
    const results = [...this.photos.values()].map(({ result }) => result).filter(Boolean);
    const newest = results.reduce((a, b) => (b.answeredAt > a.answeredAt ? b : a), results[0]);
    const rowOf = (id) => {
      const [photo, mark] = [this.photos.get(id), this.marks.get(id)];
      // Two calibrations' confidences can't be compared, so the older ones don't count.
      const isOutdated = Boolean(photo?.result) && photo.result.basis !== newest.basis;
      const label = photo?.result?.label ?? NO_LABEL;
      const confidence = isOutdated ? 0 : (photo?.result?.confidence ?? 0);
      const own = { ...UNDECIDED, id, label, confidence };
      return [id, Object.assign(own, mark, photo, { isOutdated, isWaiting: !photo })];
    };
    return new Map([...new Set([...this.photos.keys(), ...this.marks.keys()])].map(rowOf));
  }

  /** Resolves to {thumbnail, symptomMap}, either of which may be missing. */
  async picture(id) {
    const { jpeg, symptomMap } = upgradedPicture(await this.#storage.get("thumbnails", id)) ?? {};
    return { thumbnail: jpeg && new Blob([jpeg], { type: "image/jpeg" }), symptomMap };
  }

  /** Takes {id, file?, twin?, suggested?, ...fields}s. A copy starts with its twin's decision. */
  place(placed) {
    const entries = placed.flatMap(({ id, file, twin, suggested, ...fields }) => {
      if (file) this.files.set(id, file);
      const photo = ["photos", id, { ...this.photos.get(id), ...fields }];
      const mark = this.marks.get(id) ?? this.marks.get(twin);
      const wanted = suggested && !mark?.origin ? { ...mark, suggested } : mark;
      return wanted === this.marks.get(id) ? [photo] : [photo, ["marks", id, wanted]];
    });
    // A removed photo can no longer come back: another may have its path.
    const removals = [...this.history.values()].filter(({ removed }) => removed);
    this.#save([...entries, ...removals.flatMap(forgetting)], removals.length ? "" : null);
  }

  /** A failure leaves an earlier answer and picture as they are. */
  record(id, { picture, ...findings }) {
    if (!this.photos.has(id)) return;
    // On its own, so that a browser that has no room for the picture still keeps the answer.
    if (picture) this.#storage.save([["thumbnails", id, picture]]);
    this.#save([["photos", id, { ...this.photos.get(id), error: null, ...findings }]]);
  }

  /** A person's own label for a photo. */
  checkedMark(id, label) {
    const origin = label === this.photos.get(id)?.result?.label ? "confirmed" : "corrected";
    return { id, label, origin, confidence: 1 };
  }

  accept(rows, description) {
    const accepted = ({ id, label, confidence }) => ({ id, label, confidence, origin: "accepted" });
    this.mark(rows.filter(isAcceptable).map(accepted), description);
  }

  /** Of `rows`, tags exactly those that `wanted` picks. */
  tag(rows, wanted, description) {
    const changed = rows.filter((row) => row.tagged !== wanted(row));
    const toggled = ({ id, tagged }) => ({ ...this.marks.get(id), id, tagged: !tagged });
    this.mark(changed.map(toggled), description);
  }

  /** Sets any number of marks as one step that can be undone. */
  mark(marks, description) {
    const entries = marks.map(({ id, ...mark }) => {
      const { path, checksum } = this.row(id) ?? mark;
      const isEmpty = !(mark.origin || mark.suggested || mark.tagged);
      return ["marks", id, isEmpty ? null : { ...mark, path, checksum }];
    });
    this.#step(entries, { description, before: marks.map(({ id }) => [id, this.marks.get(id)]) });
  }

  remove(rows, description) {
    const [before, removed] = [this.marks, this.photos].map((table) =>
      rows.map(({ id }) => [id, table.get(id)]),
    );
    const entries = rows.flatMap(({ id }) => [
      ["photos", id],
      ["marks", id],
    ]);
    const checksums = rows.filter((row) => !row.isWaiting).map(({ checksum }) => checksum);
    const all = [...this.removedChecksums, ...checksums];
    remember("localStorage", "removed", all.slice(-REMEMBERED_REMOVALS));
    this.#step(entries, { description, before, removed });
  }

  /** Of the photos that were ever removed from this batch. */
  get removedChecksums() {
    return new Set(recall("localStorage", "removed"));
  }

  #step(entries, step) {
    if (!entries.length) return this.#save([], step.description);
    const id = (this.lastStep?.id ?? 0) + 1;
    const forgotten = [...this.history.values()].slice(0, 1 - UNDO_STEPS).flatMap(forgetting);
    this.#save([...entries, ["history", id, { id, ...step }], ...forgotten], step.description);
  }

  get lastStep() {
    return [...this.history.values()].at(-1);
  }

  /** Returns the ids that changed. */
  undo() {
    if (!this.lastStep) return [];
    const { id, description, before, removed = [] } = this.lastStep;
    const marks = before.map((entry) => ["marks", ...entry]);
    const photos = removed.map((entry) => ["photos", ...entry]);
    this.#save([...marks, ...photos, ["history", id]], `Undone: ${description}`);
    return before.map(([changed]) => changed);
  }

  clear() {
    const tables = ["photos", "marks", "thumbnails"];
    const entries = this.allRows().flatMap(({ id }) => tables.map((table) => [table, id]));
    this.files.clear();
    remember("localStorage", "removed", []);
    this.#save([...entries, ...[...this.history.values()].flatMap(forgetting)], "");
  }
}

/** A removed photo's picture is kept for as long as the removal can be undone. */
const forgetting = ({ id, removed = [] }) => [
  ["history", id],
  ...removed.map(([photo]) => ["thumbnails", photo]),
];
