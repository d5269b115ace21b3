// The diagnose page: any change to the photos or the plant asks the service again.

import { getClasses, identify } from "../shared/api.js";
import { byId, errorBox, fill, html, setText } from "../shared/dom.js";
import { onDrop, onPick, withPath } from "../shared/intake.js";
import { _ } from "../shared/language.js";
import { HEADLINES, outcomeOf } from "../shared/wording.js";
import { ChosenPhotos, MAX_PHOTOS } from "./chosen-photos.js";
import { showCoverage } from "./coverage.js";
import { resultCard } from "./result.js";

const chosen = new ChosenPhotos(byId("photos"), () => {
  fill(byId("left-out"));
  diagnose();
});
let attempt = new AbortController();
let classes = null;

async function loadClasses(signal) {
  if (classes) return;
  classes = await getClasses({ signal });
  showCoverage(classes);
}

async function diagnose({ reveal = false } = {}) {
  const signal = restart();
  try {
    if (chosen.wanted.length) showProgress(_("Preparing the photos…"));
    await loadClasses(signal);
    const plantId = byId("plant").value;
    const answer = await ask(plantId, signal);
    if (answer) showAnswer(answer, plantId);
    else if (chosen.all.some(({ isRemoved }) => !isRemoved)) {
      showError(new Error(_("No photo could be used. Add another one.")), null);
    }
  } catch (error) {
    if (signal.aborted) return;
    showError(error, () => diagnose());
  }
  byId("progress").hidden = true;
  // On a phone the answer is below the photos, out of sight.
  if (reveal && byId("answer").getBoundingClientRect().top > innerHeight / 2) {
    byId("answer").scrollIntoView();
  }
}

/** Resolves to {reply, photos}, leaving out each faulty photo, or to null if none is left. */
async function ask(plantId, signal) {
  await Promise.all(chosen.wanted.map((photo) => photo.upload()));
  const photos = chosen.wanted;
  const uploads = await Promise.all(photos.map((photo) => photo.upload()));
  signal.throwIfAborted();
  if (!photos.length) return null;
  try {
    const reply = await identify(uploads, plantId, {
      symptomMap: true,
      preview: uploads.some(({ thumbnail }) => !thumbnail),
      signal,
      onUpload: (share) =>
        share < 1 ? showProgress(_("Sending…"), share) : showProgress(_("Looking at the leaves…")),
      onBusy: (seconds) =>
        showProgress(_("The service is busy. Trying again in {seconds} s…", { seconds })),
    });
    return { reply, photos };
  } catch (error) {
    if (!photos[error.photoIndex]) throw error;
    photos[error.photoIndex].blame(error);
    return ask(plantId, signal);
  }
}

/** Drops the request under way and its answer, and returns the signal for the next one. */
function restart() {
  attempt.abort();
  attempt = new AbortController();
  for (const id of ["result", "error", "announcement"]) fill(byId(id));
  for (const photo of chosen.all) photo.annotate();
  byId("progress").hidden = true;
  byId("tips").hidden = chosen.wanted.length > 0;
  byId("start-over").hidden = chosen.all.length === 0;
  return attempt.signal;
}

function showProgress(text, share) {
  byId("progress").hidden = false;
  setText(byId("progress-text"), text);
  setText(byId("announcement"), text);
  if (share === undefined) byId("progress-bar").removeAttribute("value");
  else byId("progress-bar").value = share;
}

function showAnswer({ reply, photos }, plantId) {
  photos.forEach((photo, index) => {
    photo.setPreview(reply.photos[index].preview);
    if (photos.length > 1) photo.annotate(reply.photos[index]);
  });
  const faulty = chosen.all.filter(({ isRemoved, isWanted }) => !isRemoved && !isWanted);
  const names = faulty.map(({ name }) => name).join(", ");
  const without = names && warning(_("This answer leaves out: {names}.", { names }));
  fill(byId("result"), without || null, resultCard(reply, classes, { plantId, photos }));
  setText(byId("announcement"), `${HEADLINES[outcomeOf(reply)]}. ${reply.message}`);
}

function showError(error, retry) {
  fill(byId("announcement"));
  fill(byId("error"), errorBox(error, retry));
}

const warning = (text) => html("p", { class: "notice warning" }, text);

// A file that was chosen by itself is always tried. Some systems give HEIC no type.
const isWorthTrying = ({ path, file }) =>
  !path.includes("/") || file.type.startsWith("image/") || /\.hei[cf]$/i.test(path);

function add(found) {
  const files = found.filter(isWorthTrying).map(({ file }) => file);
  const leftOut = chosen.add(files);
  const counts = { most: MAX_PHOTOS, leftOut };
  const trouble = files.length
    ? leftOut > 0 && _("{most} photos is the most for one plant. Left out: {leftOut}.", counts)
    : _("No photos were found there.");
  fill(byId("left-out"), trouble && warning(trouble));
  if (leftOut < files.length) diagnose({ reveal: !trouble });
}

onPick("camera", add);
onPick("choose", add);
onDrop(add, showError);
addEventListener("paste", ({ clipboardData: { files } }) => {
  if (files.length) add([...files].map(withPath));
});
byId("plant").onchange = () => diagnose();
byId("cancel").onclick = () => {
  restart();
  showError(new Error(_("Cancelled. Your photos are still here.")), () => diagnose());
  byId("error").querySelector("button").focus();
};
byId("start-over").onclick = () => {
  byId("plant").value = "";
  chosen.clear();
  byId("choose").focus();
};
diagnose();
