// A series' confidence curve, over its segments, its onset curve and both thresholds.

import { html, list, svg } from "../shared/dom.js";
import { twoPlaces } from "../shared/wording.js";

const MOST_DOTS = 80;

// The chart stretches to any width: x is in photos, and y in hundredths from the top.
const yOf = (value) => 100 * (1 - value);

export function seriesChart(photos, findings) {
  const { segments, onset, settings, modelConfidence, diseasedFrames } = findings;
  const count = photos.length;
  const points = photos.map((photo, index) => `${index + 0.5} ${yOf(photo.entropyConfidence)}`);
  const dots = (kind, indices) =>
    path(kind, indices.map((index) => `M${points[index]}h0`).join(""));
  const path = (kind, d) => svg("path", { class: kind, d });
  const level = (kind, value, from = 0, to = count) => path(kind, `M${from} ${yOf(value)}H${to}`);
  const segmentBand = ({ start, end, isHealthy, confidence }) => [
    path(isHealthy ? "healthy" : "diseased", `M${start} 0H${end + 1}V100H${start}z`),
    level("segment", confidence, start, end + 1),
  ];
  const onsetBar = (belief, index) => `M${index + 0.3} 100V${yOf(belief)}h0.4V100z`;
  const description = `Confidence over ${count} photos, averaging ${twoPlaces(modelConfidence)}`;
  const chart = svg(
    "svg",
    {
      viewBox: `0 0 ${count} 100`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": description,
    },
    segments.map(segmentBand),
    onset && path("onset-belief", onset.curve.map(onsetBar).join("")),
    onset && path("onset", `M${onset.index + 0.5} 0V100`),
    level("series-threshold", settings.seriesThreshold),
    level("segment-threshold", settings.segmentThreshold),
    path("curve", `M${points.join("L")}`),
    count <= MOST_DOTS && dots("dots", [...points.keys()]),
    dots("dots sick", diseasedFrames),
  );
  const axis = (kind, ...ticks) =>
    html(
      "div",
      { class: kind, "aria-hidden": "true" },
      ticks.map((tick) => html("span", {}, tick)),
    );
  return html(
    "figure",
    { class: "chart" },
    axis("y-axis", "1", "0.5", "0"),
    chart,
    axis("x-axis", "Photo 1", String(count)),
    html("figcaption", {}, legend(settings)),
  );
}

function legend({ seriesThreshold, segmentThreshold }) {
  const keys = {
    curve: "Confidence",
    "dots sick": "Diseased photo",
    "series-threshold": `Series threshold ${twoPlaces(seriesThreshold)}`,
    segment: "Segment confidence",
    "segment-threshold": `Segment threshold ${twoPlaces(segmentThreshold)}`,
    onset: "Onset",
  };
  const key = ([kind, text]) => [
    svg(
      "svg",
      { "aria-hidden": "true" },
      svg("path", { class: kind, d: kind === "dots sick" ? "M11 5h0" : "M0 5H22" }),
    ),
    text,
  ];
  return list("ul", Object.entries(keys).map(key), { class: "plain legend" });
}
