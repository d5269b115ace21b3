// The labels that a photo can have: the service's classes, three for photos outside them, and
// any that a person adds.

import { html } from "../shared/dom.js";
import { capitalised, classTitle, groupBy, isRefused, outcomeOf } from "../shared/wording.js";

const OUTSIDE = [
  { label: "not_a_leaf", reason: "not_a_leaf", title: "Not a leaf" },
  { label: "other_plant", reason: "unfamiliar_plant", title: "Another plant" },
  { label: "other_disease", reason: "unfamiliar_symptoms", title: "Another disease" },
];
export const NO_LABEL = "";

/**
 * What to keep of a reply from /identify. Where the model names no class, the confidence is 0, so
 * that the photo is always flagged for a person.
 */
export function resultOf(reply) {
  const { verdict, reasons, diseaseProbability, outOfScopeProbability, probabilities } = reply;
  const outside = OUTSIDE.find(({ reason }) => reasons.includes(reason));
  const [top] = reply.predictions;
  // Where a plant has no healthy class, a spotless leaf's top class is still a disease.
  const isEmptyName = outcomeOf(reply) === "no_symptoms" && !top.isHealthy;
  const isNamed = !outside && !isRefused(reply) && !isEmptyName;
  return {
    label: isNamed ? top.className : (outside?.label ?? NO_LABEL),
    confidence: isNamed ? reply.confidence.raw : 0,
    frame: { verdict, reasons, diseaseProbability, outOfScopeProbability, probabilities },
    outcome: outcomeOf(reply),
    resembles: reply.outsideClass,
  };
}

export class Labels {
  #titles;

  /** `service` is from describeService. */
  load({ classes, classList }) {
    Object.assign(this, { classes, classList });
    this.#titles = new Map([
      [NO_LABEL, "No answer"],
      ...classes.map((leaf) => [leaf.className, classTitle(leaf)]),
      ...OUTSIDE.map(({ label, title }) => [label, title]),
    ]);
  }

  /** Whether the model would have to learn it. */
  isNew(label) {
    return !this.#titles.has(label);
  }

  /** The new labels that these rows have. */
  newAmong(rows) {
    const labels = new Set(rows.map(({ label = NO_LABEL }) => label));
    return [...labels].filter((label) => this.isNew(label));
  }

  /** Whether the result's probabilities are those of these classes. */
  fit(result) {
    return result.classList === this.classList;
  }

  title(label) {
    if (!this.isNew(label)) return this.#titles.get(label);
    const [plant, name] = label.split("___").map((part) => part.replaceAll("_", " ").trim());
    if (!name) return label;
    const isHealthy = name.toLowerCase() === "healthy";
    return classTitle({ isHealthy, name: capitalised(name), plantName: plant.toLowerCase() });
  }

  /** `inUse` are the labels of a batch; the new ones among them come first. */
  optionGroups(inUse) {
    const group = (name, labels) =>
      labels.length > 0 &&
      html(
        "optgroup",
        { label: name },
        labels.map((label) => new Option(this.title(label), label)),
      );
    const plants = groupBy(this.classes, ({ plantName }) => plantName);
    return [
      group("New to the model", [...new Set(inUse)].filter((label) => this.isNew(label)).sort()),
      [...plants].map(([plant, own]) =>
        group(
          capitalised(plant),
          own.map(({ className }) => className),
        ),
      ),
      group(
        "Outside the classes",
        OUTSIDE.map(({ label }) => label),
      ),
    ];
  }
}
