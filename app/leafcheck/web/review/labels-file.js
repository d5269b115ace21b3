// The labels table that `leafcheck learn` and `calibrate` read. The service parses it.

import { counted } from "../shared/wording.js";
import { isChecked, newId } from "./batch.js";
import { byPath, finder, tidy } from "./paths.js";
import { readTable } from "./routes.js";

const COLUMNS = ["path", "label", "confidence", "origin", "exportedLabel", "checksum"];

export const exportedRows = (batch) =>
  batch.allRows().filter(({ result, origin }) => result || origin !== "model");

export function exportLabels(batch) {
  const cells = ({ path, label, confidence, origin, checksum = "", isOutdated }) => {
    const sure = isOutdated && origin === "model" ? "" : confidence.toFixed(4);
    // "./" keeps a name such as =cmd.jpg from being a formula in a spreadsheet.
    return [`./${path}`, asText(label), sure, origin, asText(label), checksum];
  };
  const quoted = (cell) => (/["\t\r\n,;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const rows = [COLUMNS, ...exportedRows(batch).sort(byPath).map(cells)];
  return rows.map((row) => `${row.map(quoted).join("\t")}\n`).join("");
}

const asText = (label) => label.replace(/^(?=[=+\-@])/, "'");

/** Takes the good rows as one step that can be undone. Resolves to {summary, problems}. */
export async function importLabels(file, batch, labels) {
  const { rows, problems } = await readTable(file);
  const find = finder(batch.allRows());
  const marks = new Map();
  const waitingIds = new Map();
  let unclear = 0;
  for (const row of rows) {
    const found = find(row);
    if (found.length > 1 && !row.checksum) {
      problems.push({
        line: row.line,
        text: `${row.path} could be any of ${found.length} photos.`,
      });
      continue;
    }
    const current = found.find(({ id }) => !marks.has(id)) ?? found[0];
    const origin = originOf(row, current);
    if (origin === "model" && !row.showsEdits && !current?.result) unclear++;
    if (!origin) {
      const text = "the label isn't the model's. If it is yours, set the origin to corrected.";
      problems.push({ line: row.line, text });
    }
    if (!origin || origin === "model" || (origin === "accepted" && current && isChecked(current)))
      continue;

    const name = `${row.path}/${row.checksum}`;
    if (!current && !waitingIds.has(name)) waitingIds.set(name, newId());
    const mark = markOf(row, origin, current?.id ?? waitingIds.get(name), batch);
    const earlier = marks.get(mark.id);
    if (earlier && earlier.label !== mark.label) {
      problems.push({
        line: row.line,
        text: `${row.path} has a different label on an earlier line.`,
      });
    } else if (!earlier || !isChecked(earlier)) marks.set(mark.id, mark);
  }

  const taken = [...marks.values()];
  const replaced = taken.filter(({ id, label }) => (batch.marks.get(id)?.label ?? label) !== label);
  const waiting = taken.filter(({ id }) => !batch.photos.has(id));
  const added = [...new Set(taken.map(({ label }) => label))].filter((label) =>
    labels.isNew(label),
  );
  const imported = `Imported ${counted(taken.length, "label")} from ${file.name}.`;
  batch.mark(taken, imported);
  const remarks = [
    imported,
    replaced.length &&
      `That changed ${counted(replaced.length, "earlier decision")}; Undo reverts it.`,
    waiting.length && `Kept for photos that aren't here yet: ${waiting.length}.`,
    added.length && `New to the model: ${added.map((label) => labels.title(label)).join("; ")}.`,
    unclear &&
      `Skipped ${counted(unclear, "row")} of origin model, as this table has no exportedLabel ` +
        "column to show edits. If you edited any, add the photos and import it again.",
    problems.length && `Left out ${counted(problems.length, "row")}:`,
  ];
  return {
    summary: remarks.filter(Boolean).join(" "),
    problems: problems
      .sort((a, b) => a.line - b.line)
      .map(({ line, text }) => `Line ${line}: ${text}`),
  };
}

/**
 * Release 1's tables don't show edits. There, a row that has one of this batch's confidences under
 * another label was edited; any other may be an older model's answer, and so has no origin.
 */
function originOf(row, current) {
  if (row.showsEdits || isChecked(row) || !row.origin || !current) return row.origin || "checked";
  const answers = [current, current.result].filter((answer) => answer?.label !== undefined);
  if (answers.some(({ label }) => label === row.label)) return row.origin;
  const isSame = ({ confidence }) => confidence.toFixed(4) === row.confidence?.toFixed(4);
  if (current.result && answers.some(isSame)) return "corrected";
  return row.origin === "model" && current.result ? null : row.origin;
}

function markOf({ path, checksum, label, confidence }, origin, id, batch) {
  const mark = {
    ...batch.checkedMark(id, label),
    path: tidy(path),
    checksum: checksum || undefined,
  };
  if (origin === "accepted") mark.confidence = confidence ?? batch.row(id)?.confidence ?? 0;
  return origin === "checked" ? mark : { ...mark, origin };
}
