// Take dropped or chosen files into the batch, and say what became of each.

import { counted } from "../shared/wording.js";
import { MAX_PHOTOS } from "./batch.js";
import { checksumOf } from "./checksum.js";
import { notify } from "./notice.js";
import { byPath } from "./paths.js";
import { place } from "./placing.js";
import { sortFiles } from "./routes.js";

const READERS = 4;
const REPORT_EVERY = 50;

/** `found` are {path, file}. Resolves to the ids of the photos among them. */
export async function addPhotos(found, batch) {
  const sorted = await sortFiles(found.map(({ path }) => path));
  const [wanted, suggestions] = [
    new Set(sorted.photos),
    new Map(Object.entries(sorted.suggestions)),
  ];
  const photos = found
    .filter(({ path }) => wanted.has(path))
    .map((photo) => ({ ...photo, suggested: suggestions.get(photo.path) }))
    .sort(byPath);
  const { raw, others } = sorted;
  const leftOut = [
    raw.length && [`Left out ${counted(raw.length, "raw camera file")}. Export as JPEG:`, raw],
    others.length && [
      `Left out ${counted(others.length, "file")} without a photo's extension, such as .jpg:`,
      others,
    ],
  ];
  if (!photos.length) return refuse(["No photos were found there."], ...leftOut);
  if (photos.length > MAX_PHOTOS) return refuseAsTooMany(photos.length);

  const { files, unreadable } = await withChecksums(photos);
  const { placed, moved, renamed, displaced } = place(files, batch.allRows());
  const total = new Set([...batch.photos.keys(), ...placed.map(({ id }) => id)]).size;
  if (total > MAX_PHOTOS) return refuseAsTooMany(total);
  const removed = batch.removedChecksums;
  const returned = placed
    .filter(({ id, twin, checksum }) => !batch.photos.has(id) && !twin && removed.has(checksum))
    .map(({ path }) => path);
  batch.place(placed);
  const unchecked = placed.filter(({ id, suggested }) => suggested && batch.row(id).suggested);
  notify([
    unchecked.length && [
      `Took the folders' names as ${counted(unchecked.length, "suggestion")}, for you to check.`,
    ],
    returned.length && [
      `Added ${counted(returned.length, "photo")} again that you had removed:`,
      returned,
    ],
    moved && [`Found ${counted(moved, "photo")} again under a new name. Labels were kept.`],
    renamed.length && ["Other photos here had the same name, so the new ones are under:", renamed],
    displaced.length && [
      "Some files have changed, and count as new photos. The earlier ones are kept as:",
      displaced,
    ],
    unreadable.length && [
      `Left out ${counted(unreadable.length, "file")} that can't be read:`,
      unreadable,
    ],
    ...leftOut,
  ]);
  return placed.filter(({ file }) => file).map(({ id }) => id);
}

function refuse(...parts) {
  notify(parts);
  return [];
}

const refuseAsTooMany = (total) =>
  refuse([
    `That would make ${counted(total, "photo")}, and a batch holds ${counted(MAX_PHOTOS, "photo")}. ` +
      "None was added. Add fewer subfolders, or export and remove some photos first.",
  ]);

async function withChecksums(photos) {
  const checksums = new Map();
  const queue = photos.entries();
  const reader = async () => {
    for (const [index, { file }] of queue) {
      if (index % REPORT_EVERY === REPORT_EVERY - 1) {
        notify([[`Read ${index + 1} of ${counted(photos.length, "photo")}…`]], "");
      }
      checksums.set(file, await file.arrayBuffer().then(checksumOf, () => null));
    }
  };
  await Promise.all(Array.from({ length: READERS }, reader));
  const all = photos.map((photo) => ({
    ...photo,
    size: photo.file.size,
    checksum: checksums.get(photo.file),
  }));
  return {
    files: all.filter(({ checksum }) => checksum),
    unreadable: all.filter(({ checksum }) => !checksum).map(({ path }) => path),
  };
}
