// A reply from /identify: the verdict first, then where to look, the candidates and what to do.

import { button, facts, html, list, svg } from "../shared/dom.js";
import { _ } from "../shared/language.js";
import { marksAnything, symptomSwitch } from "../shared/symptom-map.js";
import {
  classTitle,
  HEADLINES,
  isOfUncoveredPlant,
  isRefused,
  outcomeOf,
  percent,
} from "../shared/wording.js";
import { aboutDisease, guideCredit, tellingApart } from "./guide.js";
import { OUTCOMES } from "./outcomes.js";

// A second disease is close from this share of the first one's probability.
const CLOSE_SHARE = 0.2;
const BRIEF_LENGTH = 60;
const LABELS = { high: _("high"), medium: _("medium"), low: _("low") };

/**
 * `plantId` is the plant that was named, if any, and `photos` are those that were sent. `onPlant`
 * gets the answer to "Is this a tomato?": the plant's id, or null.
 */
export function resultCard(reply, classes, { plantId = "", photos = [], onPlant } = {}) {
  const outcome = outcomeOf(reply);
  const hasMatches = matchesMatter(reply, outcome, classes);
  const matches = reply.predictions.filter((match) => !plantId || match.plantId === plantId);
  const isOutside = reply.outsideClass || reply.messageKey === "possible_unfamiliar_symptoms";
  const suspected = hasMatches && !isOutside ? suspects(matches, outcome) : [];
  const [disease, rival] = suspected.map(({ classIndex }) => classes[classIndex]);
  const canTellApart = disease?.guide && rival?.guide;
  const hasSteps = outcome === "diseased" && disease?.guide?.firstSteps.length > 0;
  const sections = [
    hasSteps && !plantId && plantQuestion(disease, onPlant),
    showsSymptoms(reply, outcome) && markedPhotos(reply, photos),
    hasMatches && candidates(matches, outcome),
    canTellApart && section(_("How to tell them apart"), tellingApart(disease, rival)),
    section(
      _("What to do next"),
      hasSteps && plantId ? firstSteps(reply, disease) : list("ol", OUTCOMES[outcome].steps),
    ),
    disease?.guide && html("div", { class: "stack tight" }, aboutDisease(disease), guideCredit()),
    calibrationDetails(reply, classes, hasMatches),
  ];
  return html(
    "article",
    { class: "card result", "data-outcome": outcome },
    banner(reply, outcome),
    html("div", { class: "result-body" }, sections),
  );
}

/** Where a plant has no healthy class, "Citrus greening >99%" may only say which plant it is. */
function matchesMatter(reply, outcome, classes) {
  if (isRefused(reply) || outcome === "no_symptoms") return false;
  const canBeHealthy = (leaf) => leaf.isHealthy && leaf.plantId === reply.predictions[0].plantId;
  return reply.diseaseProbability >= 0.5 || classes.some(canBeHealthy);
}

/** The disease that the reply points to, if any, and then a close second. */
function suspects(matches, outcome) {
  if (outcome !== "diseased" && outcome !== "low_confidence") return [];
  const diseases = matches.filter(({ isHealthy }) => !isHealthy).slice(0, 2);
  return diseases.filter(({ probability }) => probability >= CLOSE_SHARE * diseases[0].probability);
}

const section = (title, content) =>
  html("section", { class: "stack tight" }, html("h3", {}, title), content);

function banner({ message, confidence }, outcome) {
  const icon = svg("path", { d: OUTCOMES[outcome].icon });
  const sureness = _("Confidence in the name: {label}", { label: LABELS[confidence.label] });
  return html(
    "div",
    { class: "verdict" },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, icon),
    html("h2", {}, HEADLINES[outcome]),
    html("p", { class: message.length > BRIEF_LENGTH ? "message" : "message brief" }, message),
    outcome === "diseased" && html("p", { class: "sureness" }, sureness),
  );
}

const judgesHealth = (reply) =>
  !isRefused(reply) || isOfUncoveredPlant(reply) || reply.messageKey.endsWith("_diseased");

/** Outlines must not contradict the message. */
const showsSymptoms = (reply, outcome) =>
  judgesHealth(reply) && outcome !== "healthy" && outcome !== "no_symptoms";

function markedPhotos(reply, photos) {
  const figures = photos.flatMap((photo, index) => {
    const { used, verdict, symptomMap } = reply.photos[index];
    if (!used || verdict === "healthy" || !marksAnything(symptomMap)) return [];
    const frame = html("div", { class: "picture" });
    photo.showIn(frame, photo.name, symptomMap);
    return [frame];
  });
  if (!figures.length) return null;
  return section(_("Where to look"), [html("div", { class: "marked" }, figures), symptomSwitch()]);
}

function candidates(matches, outcome) {
  const shown = matches.filter(({ probability }, rank) => rank < 3 || probability >= 0.05);
  const bars = list("ol", shown.map(bar), { class: "plain bars" });
  if (outcome !== "unfamiliar_symptoms") return section(_("Likeliest matches"), bars);
  const caveat = _("None of these fits well, so don't treat the plant for them.");
  return section(_("Nearest matches"), [html("p", { class: "hint" }, caveat), bars]);
}

function bar(prediction) {
  const length = html("span", {});
  length.style.width = `${100 * prediction.probability}%`;
  return [
    html("span", {}, classTitle(prediction)),
    html("span", { class: "chance" }, percent(prediction.probability)),
    html("span", { class: "track" }, length),
  ];
}

/** Steps such as pulling plants up are too costly to rest on a guess at the plant. */
function plantQuestion({ plantId, plantName: plant }, onPlant) {
  const question = /^[aeiou]/.test(plant)
    ? _("Is this an {plant} leaf?", { plant })
    : _("Is this a {plant} leaf?", { plant });
  const yes = button(_("Yes"), () => onPlant(plantId), { class: "primary" });
  const no = button(_("No"), () => onPlant(null));
  const why = html("p", { class: "hint" }, _("What to do next depends on the plant."));
  return section(question, [why, html("div", { class: "row plant-answers" }, yes, no)]);
}

function firstSteps({ confidence }, disease) {
  const unsure = _("The name isn't certain. These steps are for: {disease}.", {
    disease: classTitle(disease),
  });
  // When the name is sure, the message itself says this.
  const lookAlikes = _("A problem that this model doesn't cover can look the same.");
  return [
    confidence.label !== "high" && html("p", {}, `${unsure} ${lookAlikes}`),
    list("ol", disease.guide.firstSteps),
  ];
}

function calibrationDetails(reply, classes, hasMatches) {
  const { confidence, calibration, model } = reply;
  const plausible = reply.plausibleClasses.map((index) => classTitle(classes[index])).join("; ");
  const rows = [
    judgesHealth(reply) && [_("Chance of disease"), percent(reply.diseaseProbability)],
    hasMatches && [_("Top match is right"), percent(confidence.raw)],
    hasMatches && [_("Plausible matches"), plausible],
    [_("Chance out of scope"), percent(reply.outOfScopeProbability)],
    [_("Adjusted score"), `${confidence.adjusted.toFixed(2)} (${LABELS[confidence.label]})`],
    [_("Temperature"), calibration.temperature.toFixed(2)],
    [_("Entropy"), `${calibration.entropy.toFixed(2)} nats`],
    [_("Entropy confidence"), calibration.entropyConfidence.toFixed(2)],
    [_("Time in the model"), `${Math.round(reply.inferenceTimeMs)} ms`],
    [_("Model"), `${model.name} ${model.version}`],
  ];
  return html(
    "details",
    { class: "calibration" },
    html("summary", {}, _("Calibration details")),
    facts(rows.filter(Boolean)),
  );
}
