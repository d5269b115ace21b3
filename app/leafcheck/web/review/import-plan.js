// What a table from /labels/table would change in the batch. Nothing is changed here.

import { isChecked, newId, UNDECIDED } from "./batch.js";
import { alphabetical, finder, tidy } from "./paths.js";

/** How far a person stands behind a label. A table's row may name no origin. */
const STANDING = { model: 0, accepted: 1, disputed: 2, confirmed: 2, corrected: 2, "": 2 };
const standingOf = ({ label, origin }) => (label ? STANDING[origin] : 0);

/**
 * Returns `changes` ({row, now, mark, doubt?}), `refused` ({sheet, line, text}), and the count of
 * rows that leave their photo `unchanged`. A change with a `doubt` needs a person to choose it.
 */
export function planImport({ rows, unlabelled, problems }, batch) {
  const plan = { changes: [], refused: [...problems], unchanged: 0 };
  const find = finder(batch.allRows());
  const absent = new Map();
  const firstRows = new Map();

  function photoOf({ path, checksum }, found) {
    const name = `${tidy(path)}/${checksum}`;
    if (!found.length && !absent.has(name)) {
      const known = { path: tidy(path), checksum: checksum || undefined };
      absent.set(name, { ...UNDECIDED, ...known, id: newId(), isWaiting: true });
    }
    return found.find(({ id }) => !firstRows.has(id)) ?? found[0] ?? absent.get(name);
  }

  /** The change, why the row won't apply, or null. */
  function outcomeOf(row) {
    const found = find(row);
    const isBlank = !(row.label || row.edited || row.suggested);
    if (isBlank && found.every(({ origin }) => origin === "model")) return null;
    if (found.length > 1 && !row.checksum) {
      const paths = found.slice(0, 3).map(({ path }) => path);
      return `${row.path} could be any of ${found.length} photos, such as ${paths.join(" or ")}.`;
    }
    const now = photoOf(row, found);
    const first = firstRows.get(now.id);
    if (first) {
      const isRival = first.label !== row.label && standingOf(first) === standingOf(row);
      return isRival ? `${row.path} has a different label on line ${first.line}.` : null;
    }
    firstRows.set(now.id, row);
    if (row.edited && !row.label && now.origin === "model") {
      return `${row.path} has no label of yours to withdraw. The commands skip the model's own.`;
    }
    return changeOf(row, now, batch);
  }

  // In tables that were joined, the row that a person stands behind speaks for its photo.
  for (const row of [...rows, ...unlabelled].sort((a, b) => standingOf(b) - standingOf(a))) {
    const outcome = outcomeOf(row);
    if (!outcome) plan.unchanged++;
    else if (outcome.mark) plan.changes.push(outcome);
    else plan.refused.push({ sheet: row.sheet, line: row.line, text: outcome });
  }
  plan.changes.sort((a, b) => byPlace(a.row, b.row));
  plan.refused.sort(byPlace);
  return plan;
}

const byPlace = (a, b) => alphabetical(a.sheet, b.sheet) || a.line - b.line;

function changeOf(row, now, batch) {
  const change = { row, now, mark: markOf(row, now, batch) };
  const mayBeEdited = row.origin === "model" && !row.showsEdits && row.label;
  if (mayBeEdited && ![now.label, now.result?.label].includes(row.label)) {
    const doubt = "This table doesn't show edits, so the label may be another model's answer.";
    return { ...change, mark: markOf({ ...row, origin: "" }, now, batch), doubt };
  }
  if (standingOf(row) > STANDING[now.origin]) return change;
  if (now.origin === "model") return row.suggested && row.suggested !== now.suggested && change;
  if (row.label === now.label) {
    // An export holds only disputes that the batch has had already.
    const isReopened = row.origin === "disputed" && !row.showsEdits && isChecked(now);
    const isSettled = now.origin === "disputed" && isWritten(row);
    return (isReopened || isSettled) && change;
  }
  const doubt = "The row wasn't edited, so it may be older than your decision.";
  return isWritten(row) ? change : { ...change, doubt };
}

/** By a person, and not just exported. */
const isWritten = ({ edited, label, origin }) => edited || (label && !origin);

function markOf({ label, origin, confidence, suggested }, now, batch) {
  const photo = { id: now.id, path: now.path, checksum: now.checksum };
  if (!label || origin === "model") return { ...photo, suggested, tagged: now.tagged };
  if (origin === "disputed") return { ...photo, label, origin, suggested, confidence: 0 };
  if (origin === "accepted") {
    return { ...photo, label, origin, confidence: confidence ?? now.confidence };
  }
  return { ...photo, ...batch.checkedMark(now.id, label), ...(origin && { origin }) };
}
