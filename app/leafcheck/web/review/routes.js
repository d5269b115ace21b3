// The routes that only this page uses. Rules that the commands share run behind them.

import { getCalibration, getClasses, request } from "../shared/api.js";
import { checksumOf } from "./checksum.js";

const json = (text) => new Blob([text], { type: "application/json" });
const stampOf = (value) => checksumOf(new TextEncoder().encode(JSON.stringify(value)).buffer);

/** `classList` and `basis` tell apart the answers of two models, or of two calibrations. */
export async function describeService() {
  const asked = [getClasses(), getCalibration(), request("batch-rules")];
  const [classes, calibration, rules] = await Promise.all(asked);
  const classList = stampOf(classes.map(({ className }) => className));
  return { classes, calibration, rules, classList, basis: stampOf([classList, calibration]) };
}

export const sortFiles = (paths) => request("batch-files", json(JSON.stringify({ paths })));

/** `known` are the batch's own new labels, so that a typo of one is refused. */
export function readTable(file, known) {
  const fields = [["filename", file.name], ...known.map((label) => ["known", label])];
  return request(`labels/table?${new URLSearchParams(fields)}`, file);
}

export const nameLabel = (plant, problem, known) =>
  request("labels/name", json(JSON.stringify({ plant, problem, known })));

/** `question` is JSON text. */
export const scoreFolders = (question) => request("series/folders", json(question));
