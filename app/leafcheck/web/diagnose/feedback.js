// "Not right? Tell us": send the photos again with their right label, for the service to keep.

import { removeFeedback, sendFeedback } from "../shared/api.js";
import { button, errorBox, fill, html } from "../shared/dom.js";
import { _ } from "../shared/language.js";
import { capitalised, classTitle } from "../shared/wording.js";
import { plantsOf } from "./coverage.js";

export const takesFeedback = "feedback" in document.body.dataset;

/** `photos` are those that `reply` is about. */
export function feedbackCard(reply, classes, photos) {
  const label = labelSelect(classes);
  const boxes = reply.photos.map(({ used }) =>
    html("input", { type: "checkbox", checked: used || photos.length === 1 }),
  );
  const choice = (box, index) => html("label", { class: "switch" }, box, photos[index].name);
  const send = html("button", { class: "primary" }, _("Send"));
  const outcome = html("div", { role: "status" });
  const keptIds = new Set();

  /** Shows `work`'s error, or else what it resolves to. */
  async function report(work) {
    send.disabled = true;
    fill(outcome, await work().catch((error) => errorBox(error)));
    send.disabled = false;
    outcome.scrollIntoView({ block: "nearest" });
  }

  async function keep() {
    const ticked = photos.filter((photo, index) => boxes[index].checked);
    if (!ticked.length) throw new Error(_("Tick the photos that show it."));
    for (const photo of ticked) {
      keptIds.add((await sendFeedback(await photo.upload(), label.value)).id);
    }
    const undo = button(_("Undo"), () => report(takeBack));
    return html("div", { class: "row spread" }, _("Thank you. What you sent is kept."), undo);
  }

  async function takeBack() {
    for (const id of keptIds) {
      await removeFeedback(id);
      keptIds.delete(id);
    }
    return _("What you sent has been deleted.");
  }

  const onsubmit = (event) => {
    event.preventDefault();
    report(keep);
  };
  const question = html("label", { for: label.id }, _("What is it really?"));
  const warning = _(
    "Each photo that you send here will be kept, without its place or time, to improve the model.",
  );
  return html(
    "details",
    { class: "card feedback" },
    html("summary", {}, _("Not right? Tell us")),
    html(
      "form",
      { class: "stack tight", onsubmit },
      html("div", { class: "field" }, question, label),
      photos.length > 1 && boxes.map(choice),
      html("p", {}, warning),
      html("div", { class: "row" }, send),
      outcome,
    ),
  );
}

function labelSelect(classes) {
  const option = (leaf) => new Option(classTitle(leaf), leaf.className);
  const group = ({ name, own }) => html("optgroup", { label: capitalised(name) }, own.map(option));
  return html(
    "select",
    { id: "feedback-label", required: true },
    new Option("", ""),
    plantsOf(classes).map(group),
    new Option(_("A problem that isn't listed"), "other_disease"),
    new Option(_("Another plant"), "other_plant"),
    new Option(_("Not a leaf"), "not_a_leaf"),
  );
}
