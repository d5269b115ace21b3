// Import a table of labels: show what it would change, and make the changes that a person keeps.

import { byId, fill, html, setText } from "../shared/dom.js";
import { capitalised, counted } from "../shared/wording.js";
import { planImport } from "./import-plan.js";
import { notify, reportOf } from "./notice.js";
import { readTable } from "./routes.js";

/** The import is one step that can be undone. */
export async function importLabels(file, batch, labels) {
  const table = await readTable(file, labels.newAmong(batch.allRows()));
  const { changes, refused, unchanged } = planImport(table, batch);
  const leftOut = [
    ...table.notes.map((note) => [note]),
    refused.length && [
      `${counted(refused.length, "row")} won't apply:`,
      refused.map((row) => `${placeOf(row)}: ${row.text}`),
    ],
  ].filter(Boolean);
  const same = unchanged > 0 && `Rows that change nothing: ${unchanged}.`;
  if (!changes.length) {
    const parts = [[`${file.name} changes no label.`], same && [same], ...leftOut];
    return notify(parts, leftOut.length ? "warning" : "");
  }

  notify([]);
  const added = labels.newAmong(changes.map(({ mark }) => mark)).map((one) => labels.title(one));
  const remarks = [added.length > 0 && `New to the model: ${added.join("; ")}.`, same];
  setText(byId("importer-title"), `Import ${file.name}`);
  setText(byId("importer-remarks"), remarks.filter(Boolean).join(" "));
  fill(byId("importer-left-out"), reportOf(leftOut));
  const chosen = await choose(changes, labels);
  if (!chosen.length) return;

  const imported = `Imported ${counted(chosen.length, "change")} from ${file.name}.`;
  batch.mark(
    chosen.map(({ mark }) => mark),
    imported,
  );
  notify([[imported], ...leftOut], leftOut.length ? "warning" : "");
}

const placeOf = ({ sheet, line }) => (sheet ? `Sheet “${sheet}”, line ${line}` : `Line ${line}`);

/** Resolves to the changes that are ticked when the dialog is accepted, or else to none. */
function choose(changes, labels) {
  const [dialog, apply, all] = ["importer", "importer-apply", "importer-all"].map(byId);
  const ticks = new Map(
    changes.map((change) => [
      change,
      html("input", { type: "checkbox", checked: !change.doubt, "aria-label": change.now.path }),
    ]),
  );
  const ticked = () => changes.filter((change) => ticks.get(change).checked);
  const showCount = () => {
    const { length } = ticked();
    setText(apply, `Make ${counted(length, "change")}`);
    apply.disabled = length === 0;
    all.checked = length === changes.length;
  };
  dialog.onchange = ({ target }) => {
    if (target === all) for (const tick of ticks.values()) tick.checked = all.checked;
    showCount();
  };
  const doubtfulFirst = [...changes].sort((a, b) => !a.doubt - !b.doubt);
  fill(
    byId("importer-changes"),
    doubtfulFirst.map((change) => lineOf(change, ticks.get(change), labels)),
  );
  showCount();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      fill(byId("importer-changes"));
      resolve(dialog.returnValue === apply.value ? ticked() : []);
    };
  });
}

function lineOf({ row, now, mark, doubt }, tick, labels) {
  const hint = (text) => html("p", { class: "hint" }, text);
  const state = ({ label = now.result?.label ?? "", origin = "model", suggested }) => [
    labels.title(label),
    hint(origin === "model" ? "Undecided" : capitalised(origin)),
    suggested ? hint(`Suggested: ${labels.title(suggested)}`) : null,
  ];
  const photo = [
    now.path,
    hint(now.isWaiting ? `${placeOf(row)}. Kept until its photo is added.` : placeOf(row)),
    doubt && html("p", { class: "doubt" }, doubt),
  ];
  const cells = [tick, photo, state(now), state(mark)];
  return html(
    "tr",
    {},
    cells.map((cell) => html("td", {}, cell)),
  );
}
