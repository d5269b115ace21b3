// One series from /series/folders, in words and as a chart.

import { button, facts, html, list } from "../shared/dom.js";
import { counted, twoPlaces } from "../shared/wording.js";
import { ORIGINS } from "./batch.js";
import { fileName } from "./paths.js";
import { seriesChart } from "./series-chart.js";
import { tally } from "./status.js";
import { badge } from "./tile.js";

const LISTED_SEGMENTS = 6;

export const isUnderThreshold = ({ flags }) => flags.some((flag) => flag.endsWith("_threshold"));

/** `rows` are the batch's, in the series' order. */
export function seriesCard(series, rows, labels, openPhoto) {
  const { folder, order, photos, flags, warnings, findings } = series;
  const origins = ORIGINS.filter((origin) => rows.some((row) => row.origin === origin));
  const about = `${counted(photos.length, "photo")}, ordered by ${order.replace("_", " ")}`;
  return html(
    "article",
    {
      class: "card stack series",
      "data-folder": folder,
      "data-flagged": String(isUnderThreshold(series)),
      "data-needs-review": String(flags.length > 0),
    },
    html(
      "div",
      { class: "row spread" },
      html(
        "div",
        {},
        html("h2", {}, folder || "Loose photos"),
        findings && html("p", { class: "hint" }, `${about} · ${tally(rows, origins)}`),
      ),
      flags.length ? badge("Needs review", "warning") : badge("Not flagged", "confirmed"),
    ),
    warnings.length > 0 &&
      html(
        "div",
        { class: "notice warning" },
        warnings.map((text) => html("p", {}, text)),
      ),
    findings && details(photos, findings, labels, openPhoto),
  );
}

function details(photos, findings, labels, openPhoto) {
  const { onset, segments } = findings;
  const segmentList = list(
    "ul",
    segments.map((segment) => segmentLine(segment, findings, labels)),
  );
  return [
    seriesChart(photos, findings, labels),
    facts([
      ["Mean confidence", twoPlaces(findings.modelConfidence)],
      ["Diseased photos", String(findings.diseasedFrames.length)],
      ...onsetFacts(findings, photos),
    ]),
    segments.length > LISTED_SEGMENTS
      ? html("details", {}, html("summary", {}, counted(segments.length, "segment")), segmentList)
      : segments.length > 0 && segmentList,
    html(
      "div",
      { class: "row" },
      button("Check the photos", () => openPhoto(0)),
      onset && button("Open the onset", () => openPhoto(onset.index)),
    ),
  ];
}

function onsetFacts({ onset, settings }, photos) {
  if (!onset) return [["Onset", "None"]];
  const { path, takenAt } = photos[onset.index];
  const shape = [onset.focus, onset.ratio, onset.peak].map(twoPlaces).join(", ");
  return [
    ["Onset", `Photo ${onset.index + 1}, ${fileName(path)}`],
    takenAt && ["Taken", takenAt.replace("T", " ")],
    ["Onset confidence", `${twoPlaces(onset.confidence)} (${settings.rule})`],
    ["Focus, ratio, peak", shape],
  ].filter(Boolean);
}

function segmentLine({ start, end, className, confidence }, { settings }, labels) {
  const text = `Photos ${start + 1}–${end + 1}: ${labels.title(className)}, ${twoPlaces(confidence)} `;
  return [text, confidence < settings.segmentThreshold && badge("Low", "warning")];
}
