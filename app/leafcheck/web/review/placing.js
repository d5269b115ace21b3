// Decide, by content, which added files the batch already has, and what the others are called.

import { groupBy } from "../shared/wording.js";
import { newId } from "./batch.js";
import { endsWith, fileName, finder, folderOf, rootOf, tidy } from "./paths.js";

// A photo that version 0.1 stored has no checksum until it is added again.
const nameAndSize = ({ path, size }) => `${fileName(tidy(path))}/${size}`;
const contentOf = (photo) => photo.checksum ?? nameAndSize(photo);
const contentsOf = (files) => new Set(files.flatMap((file) => [file.checksum, nameAndSize(file)]));

const underRoot = (path, root) => root + path.slice(rootOf(path).length);

/** "DCIM", "DCIM (2)" and so on; or "a.jpg", "a (2).jpg" for a loose photo. */
function* namesFor(path) {
  const [, stem, suffix] = path.includes("/") ? [, rootOf(path), ""] : path.match(/(.*)(\..*)/s);
  for (let number = 1; ; number++)
    yield number > 1 ? `${stem} (${number})${suffix}` : stem + suffix;
}

/**
 * `files` are {path, size, checksum, file}, and `rows` are the batch's. Returns `placed`, for
 * Batch.place; the count of photos that `moved`; the new names of folders that were `renamed`; and
 * the new paths of photos that were `displaced` by another at theirs.
 */
export function place(files, rows) {
  const photos = rows.filter(({ isWaiting }) => !isWaiting);
  const roots = groupBy(photos, ({ path }) => tidy(rootOf(path)));
  const renamed = [];
  const placed = files.map((file) => ({ ...file, error: null }));
  attachWaitingLabels(placed, rows);
  for (const [root, own] of groupBy(placed, ({ path }) => rootOf(path))) {
    const name =
      placeInBatch(own, photos) ??
      firstName(own[0].path, (name) => belongs(own, name, roots.get(tidy(name))));
    if (!roots.has(tidy(rootOf(name)))) {
      if (name !== root) renamed.push(name);
      roots.set(tidy(name), []);
    }
    for (const file of own) file.path = underRoot(file.path, name);
  }

  const unclaimed = new Set(photos);
  const claim = (candidates, keyOf) => {
    const byKey = groupBy(candidates, (photo) => keyOf(photo) + contentOf(photo));
    for (const file of placed.filter(({ id }) => !id)) {
      const same =
        byKey.get(keyOf(file) + file.checksum) ?? byKey.get(keyOf(file) + nameAndSize(file));
      const photo = same?.shift();
      if (unclaimed.delete(photo)) file.id = photo.id;
    }
  };
  claim(photos, ({ path }) => tidy(path));
  const unmoved = unclaimed.size;
  const movable = inMovedFolders(photos, placed);
  for (const keyOf of [({ path }) => fileName(tidy(path)), () => ""]) {
    claim(
      movable.filter((photo) => unclaimed.has(photo)),
      keyOf,
    );
  }

  const twins = new Map(photos.map((photo) => [photo.checksum, photo.id]));
  for (const file of placed.filter(({ id }) => !id)) {
    Object.assign(file, { id: file.waitingLabel ?? newId(), twin: twins.get(file.checksum) });
  }
  const taken = new Set(placed.map(({ path }) => tidy(path)));
  const displaced = [...unclaimed]
    .filter(({ path }) => taken.has(tidy(path)))
    .map(({ id, path }) => ({
      id,
      path: underRoot(
        path,
        firstName(path, (name) => !roots.has(tidy(name))),
      ),
    }));
  return {
    placed: [...placed.map(({ waitingLabel, ...file }) => file), ...displaced],
    moved: unmoved - unclaimed.size,
    renamed,
    displaced: displaced.map(({ path }) => path),
  };
}

/** A subfolder, or one photo, of a folder that the batch has: its path from that folder on. */
function placeInBatch(files, photos) {
  const byContent = groupBy(photos, contentOf);
  const places = files.flatMap((file) => {
    const below = file.path.split("/").length - 1;
    return (byContent.get(file.checksum) ?? byContent.get(nameAndSize(file)) ?? [])
      .filter(({ path }) => endsWith(path, file.path))
      .map(({ path }) =>
        path
          .split("/")
          .slice(0, -below || undefined)
          .join("/"),
      );
  });
  const under = (name) => photos.filter(({ path }) => `${path}/`.startsWith(`${name}/`));
  return [...new Set(places)]
    .sort((a, b) => a.length - b.length)
    .find((name) => belongs(files, name, under(name)));
}

function firstName(path, fits) {
  for (const name of namesFor(path)) if (fits(name)) return name;
}

/** Two cards both have a DCIM. A name in use goes only to the folder that has the same photos. */
function belongs(files, name, photos) {
  if (!photos) return true;
  const contents = contentsOf(files);
  const paths = new Set(files.map(({ path }) => tidy(underRoot(path, name))));
  const others = photos.filter((photo) => !contents.has(contentOf(photo)));
  const clashes = others.filter(({ path }) => paths.has(tidy(path))).length;
  return photos.length - others.length >= Math.max(1, clashes);
}

/** A folder has moved if most of it turns up elsewhere. A few shared photos are only copies. */
function inMovedFolders(photos, files) {
  const contents = contentsOf(files);
  const isFound = (photo) => contents.has(contentOf(photo));
  const folders = groupBy(photos, ({ path }) => folderOf(path) || path);
  return [...folders.values()].filter((own) => 2 * own.filter(isFound).length > own.length).flat();
}

function attachWaitingLabels(files, rows) {
  const find = finder(files);
  for (const label of rows.filter(({ isWaiting }) => isWaiting)) {
    const found = find(label).filter(({ waitingLabel }) => !waitingLabel);
    if (found.length === 1 || (found.length && label.checksum)) found[0].waitingLabel = label.id;
  }
}
