// Release 1's records, as today's. Its keys were paths, which serve as ids as they are.

import { outcomeOf } from "../shared/wording.js";

const PLANTVILLAGE_CLASS_LIST = "crc32-5fa9e961-1061";

export function upgraded([table, key, record]) {
  const isOldAnswer = table === "photos" && record.result && !record.result.basis;
  if (!isOldAnswer) return [table, key, record];
  const stamps = { classList: PLANTVILLAGE_CLASS_LIST, basis: "release 1", answeredAt: 0 };
  const result = { ...record.result, ...stamps, outcome: outcomeOf(record.result.frame) };
  return [table, key, { ...record, takenAt: isoTime(record.takenAt), result }];
}

export const upgradedPicture = (stored) => (stored instanceof Blob ? { jpeg: stored } : stored);

/** From "2024:06:30 14:05:00". Release 1 kept impossible dates too, which Date rolls over. */
function isoTime(exifTime) {
  const time = exifTime?.replace(/:(..):(..) /, "-$1-$2T");
  return new Date(`${time}Z`).toJSON()?.startsWith(time) ? time : null;
}
