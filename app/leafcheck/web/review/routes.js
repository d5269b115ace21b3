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

export const readTable = (file) =>
  request(`labels/table?filename=${encodeURIComponent(file.name)}`, file);

export const nameLabel = (plant, problem) =>
  request("labels/name", json(JSON.stringify({ plant, problem })));

/** `question` is JSON text. */
export const scoreFolders = (question) => request("series/folders", json(question));
