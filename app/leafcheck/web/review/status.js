// What the page says about the batch as a whole: what is decided, and what is still to do.

import { byId, fill, html, setText } from "../shared/dom.js";
import { counted, groupBy } from "../shared/wording.js";
import { ORIGINS } from "./batch.js";

/** As "3 undecided · 2 accepted". */
export function tally(rows) {
  const groups = groupBy(rows, ({ origin }) => origin);
  const count = (origin) =>
    `${groups.get(origin).length}\u00a0${origin === "model" ? "undecided" : origin}`;
  return ORIGINS.filter((origin) => groups.has(origin))
    .map(count)
    .join(" · ");
}

export function showStatus(batch, runner, { basis }) {
  setText(byId("tally"), tally(batch.rows()));
  const photos = batch.allRows().filter(({ isWaiting }) => !isWaiting);
  showFailures(
    photos.filter(({ error }) => error),
    batch,
  );

  const idle = photos.filter(({ id, error }) => !error && !runner.has(id));
  const left = idle.filter(({ result, isOutdated }) => !result || isOutdated).length;
  const isOld = idle.some(({ result }) => result?.basis !== basis);
  const text = left
    ? `${counted(left, "photo")} still to diagnose. Add the folder again to go on.`
    : "These answers are from an earlier model or calibration. Add the folder again to renew them.";
  const box = byId("unfinished");
  const shown = left || isOld ? text : "";
  if (box.textContent !== shown) fill(box, shown !== "" && html("p", { class: "notice" }, shown));
}

function showFailures(failed, batch) {
  const [summary, lines, remove] = byId("failures").children;
  byId("failures").hidden = failed.length === 0;
  setText(summary, `${counted(failed.length, "file")} couldn't be diagnosed`);
  fill(
    lines,
    failed.map(({ path, error }) => html("li", {}, `${path}: ${error}`)),
  );
  const unanswered = failed.filter(({ result }) => !result);
  remove.hidden = unanswered.length === 0;
  remove.onclick = () => batch.remove(unanswered, `Removed ${counted(unanswered.length, "file")}.`);
}
