// The disease guide from /classes. Each class that is passed in has one.

import { html, list } from "../shared/dom.js";
import { _ } from "../shared/language.js";
import { classTitle } from "../shared/wording.js";

// A model folder's own guide may leave any text out.
const led = (lead, text) =>
  text.trim() !== "" && html("p", {}, html("strong", {}, `${lead}.`), " ", text);

/** The guide's words on this pair, or else each disease's most distinctive sign. */
export function tellingApart(...pair) {
  const [first, second] = pair;
  const entry = first.guide.lookAlikes.find(({ className }) => className === second.className);
  const signs = entry
    ? led(pair.map(classTitle).join(" / "), entry.howToTell)
    : pair.map((disease) => led(classTitle(disease), disease.guide.tellTale));
  return html("div", { class: "notice telling-apart" }, signs);
}

export function aboutDisease(disease) {
  const { cause, symptoms, tellTale, lookAlikes, sources } = disease.guide;
  const link = ({ title, url }) =>
    html("a", { href: url, target: "_blank", rel: "noreferrer" }, title);
  const lookAlike = ({ name, howToTell }) => led(name, howToTell);
  const titled = (title, items) => items.length > 0 && [html("h4", {}, title), list("ul", items)];
  return html(
    "details",
    { class: "about" },
    html("summary", {}, _("Guide: {disease}", { disease: classTitle(disease) })),
    html(
      "div",
      { class: "stack tight" },
      led(_("Symptoms"), `${symptoms} ${tellTale}`),
      led(_("Cause"), cause),
      titled(_("Look-alikes"), lookAlikes.map(lookAlike)),
      titled(_("Sources"), sources.map(link)),
    ),
  );
}

export function guideCredit() {
  const text = _(
    "The disease guide is model-written: an AI wrote it, and no plant pathologist has reviewed " +
      "it. Ask your extension service before you treat.",
  );
  return html("p", { class: "hint" }, text);
}
