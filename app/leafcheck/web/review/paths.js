// Paths as the page shows and exports them: from the folder that was added, with slashes.

import { groupBy } from "../shared/wording.js";

export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));
/** The folder that was added, or a loose photo's own name. */
export const rootOf = (path) => path.split("/")[0];

/** For lists that people read. The order of a series is the service's to decide. */
export const alphabetical = new Intl.Collator("en", { numeric: true }).compare;
export const byPath = (a, b) => alphabetical(a.path, b.path);

/** Tables come from Windows too, and macOS decomposes accents. */
export const tidy = (path) =>
  path
    .replaceAll("\\", "/")
    .replace(/^(\.\/)+/, "")
    .normalize();

/**
 * Returns a function that finds which of `photos` a {path, checksum?} from a table means: by
 * content where both know it, and else by path, also from a table saved in another folder.
 */
export function finder(photos) {
  const byChecksum = groupBy(photos, ({ checksum }) => checksum);
  const byName = groupBy(photos, ({ path }) => fileName(tidy(path)));
  const endsWith = (long, short) => `/${long}`.endsWith(`/${short}`);
  return ({ path, checksum }) => {
    const wanted = tidy(path);
    const copies = checksum && byChecksum.get(checksum);
    const namesakes = (byName.get(fileName(wanted)) ?? []).filter((photo) =>
      checksum && photo.checksum ? photo.checksum === checksum : !copies,
    );
    const exact = namesakes.filter((photo) => tidy(photo.path) === wanted);
    const near = namesakes.filter(
      (photo) => endsWith(tidy(photo.path), wanted) || endsWith(wanted, tidy(photo.path)),
    );
    const likeliest = copies ? [exact, near, namesakes, copies] : [exact, near];
    return likeliest.find((found) => found.length) ?? [];
  };
}
