// For each outcome, its icon (24 px paths) and what to do next. Its colour is in diagnose.css.

import { _ } from "../shared/language.js";

const WORST_LEAF = _("If the plant seems unwell, photograph its worst leaf. Root or stem trouble may not show on one.");
const CLINIC = _("Show a leaf to a local plant clinic or extension service.");
const ONE_LEAF = _("Move closer, until one leaf fills most of the frame.");
const ANOTHER_PLANT = _("If your plant isn't in the list, choose “Another plant” to learn whether the leaf looks sick.");

export const OUTCOMES = {
  healthy: {
    icon: "M5 12.5l4.5 4.5L19 7.5",
    steps: [
      _("Keep looking at the plant each week, and under its leaves too."),
      WORST_LEAF,
    ],
  },
  diseased: { icon: "M12 3.5L2.5 20h19zM12 10v4.5M12 17.3v.1", steps: [CLINIC] },
  unfamiliar_symptoms: {
    icon: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L21 21M10.5 7.5v3.3M10.5 13.5v.1",
    steps: [
      CLINIC,
      _("Until you know the cause, wash your hands and tools after you touch the plant."),
    ],
  },
  low_confidence: {
    icon: "M8 8.5a4 4 0 116 3.5c-1.3.8-2 1.5-2 3M12 19v.1",
    steps: [_("Add close photos of other leaves."), CLINIC],
  },
  no_symptoms: {
    icon: "M12 3a9 9 0 100 18 9 9 0 000-18zM8 12h8",
    steps: [WORST_LEAF],
  },
  possible_early_symptoms: {
    icon: "M2 12s3.5-7 10-7 10 7 10 7-3.5 7-10 7S2 12 2 12zM12 9a3 3 0 100 6 3 3 0 000-6z",
    steps: [
      _("Look at both sides of the leaf for small spots, pale patches or mites."),
      _("Mark the plant, and photograph the same leaf again in a few days."),
    ],
  },
  not_a_leaf: {
    icon: "M12 3a9 9 0 100 18 9 9 0 000-18zM5.7 5.7l12.6 12.6",
    steps: [ONE_LEAF, _("Remove this photo, and add the new one.")],
  },
  poor_photo: {
    icon: "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 100 6 3 3 0 000-6z",
    steps: [
      _("Wipe the lens, and take the photo again in daylight and in colour."),
      _("Send the original, not a copy from a chat app."),
    ],
  },
  unfamiliar_plant: {
    icon: "M20 4c0 10-4 14-10 14H6v-4C6 8 10 4 20 4zM3.5 20.5L14 10",
    steps: [
      _("If your plant is in the list, choose it there."),
      ANOTHER_PLANT,
    ],
  },
  plant_mismatch: {
    icon: "M5 9h14M5 15h14M16 4L8 20",
    steps: [_("Check the plant that you chose."), ANOTHER_PLANT],
  },
  photos_disagree: {
    icon: "M12 21v-8L5 5M12 13l7-8M5 10V5h5M19 10V5h-5",
    steps: [_("Remove the photos of other plants. The note under each says what it seems to show.")],
  },
};
