// The photos of the plant in question.

import { arrange } from "../shared/dom.js";
import { Photo } from "./photo.js";

export const MAX_PHOTOS = 6;

/**
 * A removed photo keeps its tile until more are added. So it can be brought back, and no other
 * photo's × slides under a second tap.
 */
export class ChosenPhotos {
  #photos = [];
  #leftOut = [];
  #list;
  #onChange;

  constructor(list, onChange) {
    this.#list = list;
    this.#onChange = () => {
      this.#leftOut = [];
      onChange();
    };
  }

  get all() {
    return this.#photos;
  }

  /** Those that are neither removed nor faulty. */
  get wanted() {
    return this.#photos.filter(({ isWanted }) => isWanted);
  }

  /** Returns whether any fitted. */
  add(files) {
    const kept = this.#photos.filter(({ isRemoved }) => !isRemoved);
    const fitting = files.slice(0, MAX_PHOTOS - this.wanted.length);
    this.#leftOut = files.slice(fitting.length);
    for (const file of fitting) kept.push(new Photo(file, ownName(file, kept), this.#onChange));
    this.#show(kept);
    return fitting.length > 0;
  }

  /** Gives faulty photos' places to files that were left out. Returns whether any took one. */
  refill() {
    return this.#leftOut.length > 0 && this.add(this.#leftOut);
  }

  /** Gives up on the files that didn't fit, and returns how many they were. */
  dropLeftOut() {
    return this.#leftOut.splice(0).length;
  }

  clear() {
    this.#show([]);
    this.#onChange();
  }

  #show(photos) {
    this.#photos = photos;
    this.#list.hidden = photos.length === 0;
    arrange(
      this.#list,
      photos.map(({ tile }) => tile),
    );
  }
}

/** Phones call every photo from the camera image.jpg. The number goes where a tile shows it. */
function ownName(file, others) {
  let name = file.name;
  for (let copy = 2; others.some((other) => other.name === name); copy++) {
    name = `(${copy}) ${file.name}`;
  }
  return name;
}
