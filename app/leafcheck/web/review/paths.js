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

export const endsWith = (long, short) => `/${tidy(long)}`.endsWith(`/${tidy(short)}`);

/** Where the page has named a second "DCIM" "DCIM (2)", a table may still call it "DCIM". */
const unnumbered = (path) => path.replace(/^([^/]*) \(\d+\)(?=\/|\.\w+$)/, "$1");

/**
 * Returns a function that finds which of `photos` a {path, checksum?} from a table may mean: by
 * content where both know it, and else by path, also from a table saved in another folder.
 */
export function finder(photos) {
  const nameOf = (path) => fileName(unnumbered(tidy(path)));
  const byChecksum = groupBy(photos, ({ checksum }) => checksum);
  const byName = groupBy(photos, ({ path }) => nameOf(path));
  return ({ path, checksum }) => {
    const copies = checksum && byChecksum.get(checksum);
    const namesakes = (byName.get(nameOf(path)) ?? []).filter((photo) =>
      checksum && photo.checksum ? photo.checksum === checksum : !copies,
    );
    const having = (fits) =>
      namesakes.filter((photo) => fits(photo.path) || (!copies && fits(unnumbered(photo.path))));
    const exact = having((own) => tidy(own) === tidy(path));
    const near = having((own) => endsWith(own, path) || endsWith(path, own));
    const likeliest = copies ? [exact, near, namesakes, copies] : [exact, near];
    return likeliest.find((found) => found.length) ?? [];
  };
}
