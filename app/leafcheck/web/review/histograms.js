// A histogram of confidence for each class. Pressing one filters the grid.

import { arrange, button, fill, html, svg } from "../shared/dom.js";

const BINS = 20;
const [WIDTH, HEIGHT] = [200, 32];

export class Histograms {
  #container;
  #labels;
  #choose;
  #buttons = new Map();

  constructor(container, labels, choose) {
    this.#container = container;
    this.#labels = labels;
    this.#choose = choose;
  }

  /** `classes` maps each label to its rows. */
  render(classes, threshold, chosen) {
    const buttons = [...classes].map(([label, rows]) => {
      if (!this.#buttons.has(label)) {
        this.#buttons.set(
          label,
          button([], () => this.#choose(label), { class: "histogram" }),
        );
      }
      const element = this.#buttons.get(label);
      const confidences = rows.map(({ confidence }) => confidence);
      const flagged = confidences.filter((confidence) => confidence < threshold);
      element.setAttribute("aria-pressed", label === chosen);
      fill(
        element,
        html("span", {}, this.#labels.title(label)),
        chart(confidences, flagged, threshold),
        html("span", { class: "hint" }, `${flagged.length} of ${rows.length} flagged`),
      );
      return element;
    });
    arrange(this.#container, buttons);
  }
}

function binned(confidences) {
  const counts = new Array(BINS).fill(0);
  for (const confidence of confidences) counts[Math.min(BINS - 1, Math.floor(confidence * BINS))]++;
  return counts;
}

function chart(confidences, flagged, threshold) {
  const [all, low] = [confidences, flagged].map(binned);
  const [step, tallest] = [WIDTH / BINS, Math.max(...all)];
  // At least 2 high: one doubtful photo among hundreds is the one to see.
  const bar = (count, bin) =>
    count
      ? `M${bin * step} ${HEIGHT}v${-Math.max(2, (HEIGHT * count) / tallest)}h${step - 1}V${HEIGHT}z`
      : "";
  const x = threshold * WIDTH;
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "all", d: all.map(bar).join("") }),
    svg("path", { class: "low", d: low.map(bar).join("") }),
    svg("line", { class: "threshold", x1: x, x2: x, y1: 0, y2: HEIGHT }),
  );
}
