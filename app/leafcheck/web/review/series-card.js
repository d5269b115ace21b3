// One series from /series/folders, in words and as a chart.

import { button, facts, html, list } from "../shared/dom.js";
import { capitalised, counted, twoPlaces } from "../shared/wording.js";
import { fileName } from "./paths.js";
import { seriesChart } from "./series-chart.js";
import { tally } from "./status.js";
import { badge } from "./tile.js";

const LISTED_SEGMENTS = 6;

/** `rows` are the batch's, in the series' order. */
export function seriesCard(series, rows, labels, openPhoto) {
  const { folder, order, photos, flags, warnings, findings } = series;
  const about = `${counted(photos.length, "photo")}, ordered by ${order.replace("_", " ")}`;
  return html(
    "article",
    {
      class: "card stack series",
      "data-folder": folder,
      "data-needs-review": String(flags.length > 0),
    },
    html(
      "div",
      { class: "row spread" },
      html(
        "div",
        {},
        html("h2", {}, folder || "Loose photos"),
        findings && html("p", { class: "hint" }, `${about} · ${tally(rows)}`),
      ),
      flags.length ? badge("Needs review", "warning") : badge("No review needed", "confirmed"),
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
  const { onset, segments, plant, disease, diseasedFrames } = findings;
  const segmentList = list(
    "ul",
    segments.map((segment) => segmentLine(segment, findings, labels)),
  );
  return [
    seriesChart(photos, findings),
    facts([
      ["Plant", plant ? capitalised(plant.replaceAll("-", " ")) : "Not named"],
      ["Disease", disease ?? (onset || diseasedFrames.length ? "Not named" : "None found")],
      ["Mean confidence", twoPlaces(findings.modelConfidence)],
      ["Diseased photos", String(diseasedFrames.length)],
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

function onsetFacts({ onset, recovery, relapse, settings }, photos) {
  if (!onset) return [["Onset", "None"]];
  const { takenAt } = photos[onset.index];
  const photo = (index) => `Photo ${index + 1}, ${fileName(photos[index].path)}`;
  const shape = [onset.focus, onset.ratio, onset.peak].map(twoPlaces).join(", ");
  return [
    ["Onset", photo(onset.index)],
    takenAt && ["Taken", takenAt.replace("T", " ")],
    ["Onset confidence", `${twoPlaces(onset.confidence)} (${settings.rule})`],
    ["Focus, ratio, peak", shape],
    recovery && ["Recovery", photo(recovery)],
    relapse && ["Relapse", photo(relapse)],
  ].filter(Boolean);
}

function segmentLine({ start, end, className, confidence }, { settings }, labels) {
  const text = `Photos ${start + 1}–${end + 1}: ${labels.title(className)}, ${twoPlaces(confidence)} `;
  return [text, confidence < settings.segmentThreshold && badge("Low", "warning")];
}
