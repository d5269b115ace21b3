// The labels table that `leafcheck learn` and `calibrate` read.

import { byPath } from "./paths.js";

const COLUMNS = ["path", "label", "confidence", "origin", "exportedLabel", "checksum", "suggested"];

export const exportedRows = (batch) =>
  batch.allRows().filter((row) => row.result || row.origin !== "model" || row.suggested);

export function exportLabels(batch) {
  const cells = ({ path, label, confidence, origin, checksum = "", suggested, isOutdated }) => {
    const sure = isOutdated && origin === "model" ? "" : confidence.toFixed(4);
    // "./" keeps a name such as =cmd.jpg from being a formula in a spreadsheet.
    return [`./${path}`, asText(label), sure, origin, asText(label), checksum, asText(suggested)];
  };
  const quoted = (cell) => (/["\t\r\n,;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const rows = [COLUMNS, ...exportedRows(batch).sort(byPath).map(cells)];
  return rows.map((row) => `${row.map(quoted).join("\t")}\n`).join("");
}

const asText = (label) => label.replace(/^(?=[=+\-@])/, "'");
