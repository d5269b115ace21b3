// Earlier versions' records, as today's. 0.1's keys were paths, which serve as ids as they are.

import { outcomeOf } from "../shared/wording.js";

const PLANTVILLAGE_CLASS_LIST = "crc32-5fa9e961-1061";

export function upgraded([table, key, record]) {
  const isOldAnswer = table === "photos" && record.result && !record.result.basis;
  if (!isOldAnswer) return [table, key, record];
  const stamps = { classList: PLANTVILLAGE_CLASS_LIST, basis: "0.1", answeredAt: 0 };
  const result = { ...record.result, ...stamps, outcome: outcomeOf(record.result.frame) };
  return [table, key, { ...record, takenAt: isoTime(record.takenAt), result }];
}

export function upgradedPicture(stored) {
  if (stored instanceof Blob) return { jpeg: stored };
  const map = stored?.symptomMap;
  return map && !map.outlines ? { ...stored, symptomMap: { outlines: squaresOf(map) } } : stored;
}

/** Before 0.4 a map had no outlines, so each of its marked cells gets a square. */
function squaresOf({ box: [left, top, right, bottom], cells }) {
  const x = (column) => left + ((right - left) * column) / cells[0].length;
  const y = (row) => top + ((bottom - top) * row) / cells.length;
  const square = (row, column) =>
    [0, 1, 1, 0].map((across, corner) => [x(column + across), y(row + (corner >> 1))]);
  return cells.flatMap((scores, row) =>
    scores.flatMap((score, column) => (score >= 0.5 ? [square(row, column)] : [])),
  );
}

/** From "2024:06:30 14:05:00". Version 0.1 kept impossible dates too, which Date rolls over. */
function isoTime(exifTime) {
  const time = exifTime?.replace(/:(..):(..) /, "-$1-$2T");
  return new Date(`${time}Z`).toJSON()?.startsWith(time) ? time : null;
}
