// Replies in a grower's words.

import { _, LANGUAGE } from "./language.js";

/** The headline for each verdict, and for each reason that can lead one. */
export const HEADLINES = {
  healthy: _("Looks healthy"),
  diseased: _("Disease found"),
  unfamiliar_symptoms: _("Diseased, cause unknown"),
  low_confidence: _("Not sure"),
  no_symptoms: _("No sign of disease"),
  possible_early_symptoms: _("Worth watching"),
  not_a_leaf: _("No leaf found"),
  poor_photo: _("Photo too unclear"),
  unfamiliar_plant: _("Unfamiliar plant"),
  plant_mismatch: _("Not the plant you chose"),
  photos_disagree: _("The photos don't match"),
};

// Of a plant that was named but isn't covered, the answer is about its health alone.
const UNCOVERED_OUTCOMES = {
  uncovered_plant_diseased: "unfamiliar_symptoms",
  uncovered_plant_no_symptoms: "no_symptoms",
  uncovered_plant: "possible_early_symptoms",
};

export const isOfUncoveredPlant = ({ messageKey }) => messageKey in UNCOVERED_OUTCOMES;

/** The key into HEADLINES of a reply, or of one photo's result. */
export function outcomeOf({ verdict, reasons, messageKey }) {
  if (messageKey?.startsWith("no_symptoms")) return "no_symptoms";
  return (
    UNCOVERED_OUTCOMES[messageKey] ??
    reasons.find((reason) => reason in HEADLINES) ??
    (verdict in HEADLINES ? verdict : "low_confidence")
  );
}

const REFUSALS = [
  "not_a_leaf",
  "poor_photo",
  "unfamiliar_plant",
  "plant_mismatch",
  "photos_disagree",
];

/** The candidates of a refused reply mean nothing. */
export const isRefused = ({ reasons }) => reasons.some((reason) => REFUSALS.includes(reason));

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const classTitle = ({ isHealthy, name, plantName: plant }) =>
  isHealthy ? _("Healthy {plant}", { plant }) : _("{problem} on {plant}", { problem: name, plant });

const PERCENT = new Intl.NumberFormat(LANGUAGE, { style: "percent" });

/** Never "100%" or "0%": the model is never certain. */
export function percent(probability) {
  if (probability > 0.99) return `>${PERCENT.format(0.99)}`;
  return probability < 0.01 ? `<${PERCENT.format(0.01)}` : PERCENT.format(probability);
}

/** Rounded down, so that a value under a threshold never reads as equal to it. */
export const twoPlaces = (value) => (Math.floor(100 * value + 1e-9) / 100).toFixed(2);

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** A Map from each key to its items, in order. Map.groupBy is too new for many phones. */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
