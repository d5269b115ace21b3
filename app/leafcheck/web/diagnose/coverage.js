// Which plants and diseases the service knows.

import { byId, fill, html } from "../shared/dom.js";
import { _, LANGUAGE } from "../shared/language.js";
import { capitalised, groupBy } from "../shared/wording.js";

/** Each plant's id, name and own classes, in the order of the page's alphabet. */
export const plantsOf = (classes) =>
  [...groupBy(classes, ({ plantId }) => plantId)]
    .map(([id, own]) => ({ id, own, name: own[0].plantName }))
    .sort((a, b) => a.name.localeCompare(b.name, LANGUAGE));

export function showCoverage(classes) {
  const plants = plantsOf(classes);
  const names = new Intl.ListFormat(LANGUAGE).format(plants.map(({ name }) => name));
  const options = plants.map(({ id, name }) => new Option(capitalised(name), id));
  byId("plant").firstElementChild.after(...options);
  fill(byId("plants"), `${capitalised(names)}.`);
  fill(byId("diseases"), plants.map(plantEntry));
  byId("coverage").hidden = false;
}

function plantEntry({ name, own }) {
  const diseases = own.filter(({ isHealthy }) => !isHealthy).map(({ name }) => name);
  const none = _("None by name; it can only say that a leaf looks sick");
  return html(
    "div",
    {},
    html("dt", {}, capitalised(name)),
    html("dd", {}, diseases.join(", ") || none),
  );
}
