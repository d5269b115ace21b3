// One photo in the grid.

import { button, fill, html } from "../shared/dom.js";
import { showPicture } from "../shared/picture.js";
import { capitalised, HEADLINES, twoPlaces } from "../shared/wording.js";

export class Tile {
  #batch;
  #labels;
  #frame = html("span", { class: "picture" });
  #caption = html("span", { class: "caption" });
  #tick;
  #result = null;
  #shown = "";

  constructor(batch, labels, open, toggle) {
    this.#batch = batch;
    this.#labels = labels;
    this.#tick = html("input", { type: "checkbox", onclick: ({ shiftKey }) => toggle(shiftKey) });
    this.element = html(
      "li",
      {},
      button([this.#frame, this.#caption], open, { class: "tile" }),
      html("label", { class: "tick" }, this.#tick),
    );
  }

  show(row, flagged, selected) {
    const { id, path, label, confidence, origin, suggested, tagged, result } = row;
    if (result !== this.#result) {
      showPicture(this.#frame, [this.#batch.picture(id).then(({ thumbnail }) => thumbnail)]);
    }
    this.#result = result;
    this.#tick.checked = selected;

    const isOutdated = origin === "model" && row.isOutdated;
    const doubt = origin === "model" && result.frame.reasons.length > 0;
    const warning = isOutdated ? "Earlier run" : doubt && HEADLINES[result.outcome];
    const title = this.#labels.title(label);
    const state = JSON.stringify([
      path,
      title,
      confidence,
      origin,
      suggested,
      tagged,
      flagged,
      warning,
    ]);
    if (state === this.#shown) return;
    this.#shown = state;
    Object.assign(this.element.dataset, { path, origin, suggested, flagged, tagged });
    this.#tick.setAttribute("aria-label", `Select ${path}`);
    fill(
      this.#caption,
      html("strong", { class: "label" }, title),
      html("span", { class: "confidence" }, isOutdated ? "" : twoPlaces(confidence)),
      suggested &&
        html("span", { class: "suggestion" }, `Suggested: ${this.#labels.title(suggested)}`),
      html("span", { class: "path", title: path }, path.split("/").slice(-2).join("/")),
      flagged && html("span", { class: "unseen" }, "Flagged"),
      html(
        "span",
        { class: "badges" },
        tagged && badge("Tagged", "warning"),
        origin !== "model" && badge(capitalised(origin), origin),
        warning && badge(warning),
      ),
    );
  }
}

export const badge = (text, kind = "") => html("span", { class: `badge ${kind}` }, text);
