// The diagnose page: any change to the photos or the plant asks the service again.

import { getClasses, identify } from "../shared/api.js";
import { byId, errorBox, fill, html, setText } from "../shared/dom.js";
import { onDrop, onPick, withPath } from "../shared/intake.js";
import { _ } from "../shared/language.js";
import { HEADLINES, isOfUncoveredPlant, outcomeOf } from "../shared/wording.js";
import { ChosenPhotos, MAX_PHOTOS } from "./chosen-photos.js";
import { showCoverage } from "./coverage.js";
import { feedbackCard, takesFeedback } from "./feedback.js";
import { handOver, takeOver } from "./handover.js";
import { resultCard } from "./result.js";

const chosen = new ChosenPhotos(byId("photos"), diagnose);
let attempt = new AbortController();
let classes = null;

async function loadClasses(signal) {
  if (classes) return;
  classes = await getClasses({ signal });
  showCoverage(classes);
}

/** `plantId` is chosen first, if it is given. */
async function diagnose({ reveal = false, plantId } = {}) {
  const signal = restart();
  try {
    if (chosen.wanted.length) showProgress(_("Preparing the photos…"));
    await loadClasses(signal);
    if (plantId) byId("plant").value = plantId;
    const answer = await ask(byId("plant").value, signal);
    if (showLeftOut()) reveal = false;
    if (answer) showAnswer(answer);
    else if (chosen.all.some(({ isRemoved }) => !isRemoved)) {
      showError(new Error(_("No photo could be used. Add another one.")), null);
    }
  } catch (error) {
    if (signal.aborted) return;
    showError(error, () => diagnose());
  }
  byId("progress").hidden = true;
  // On a phone the answer is below the photos, out of sight.
  const { top } = byId("answer").getBoundingClientRect();
  if (reveal && (top < 0 || top > innerHeight / 2)) {
    byId("answer").scrollIntoView();
  }
}

/** Resolves to {reply, photos, plantId}, without faulty photos, or to null if none is left. */
async function ask(plantId, signal) {
  do await Promise.all(chosen.wanted.map((photo) => photo.upload()));
  while (chosen.refill());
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
    return { reply, photos, plantId };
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
  for (const id of ["result", "error", "left-out", "announcement"]) fill(byId(id));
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

function showAnswer({ reply, photos, plantId }) {
  photos.forEach((photo, index) => {
    const own = reply.photos[index];
    photo.setPreview(own.preview);
    // Each photo of a plant that isn't covered would only say that it isn't.
    if (photos.length > 1 && !(own.used && isOfUncoveredPlant(reply))) photo.annotate(own);
  });
  const faulty = chosen.all.filter(({ isRemoved, isWanted }) => !isRemoved && !isWanted);
  const names = faulty.map(({ name }) => name).join(", ");
  const without = names && warning(_("This answer leaves out: {names}.", { names }));
  fill(
    byId("result"),
    without || null,
    resultCard(reply, classes, { plantId, photos, onPlant }),
    takesFeedback && feedbackCard(reply, classes, photos),
  );
  setText(byId("announcement"), `${HEADLINES[outcomeOf(reply)]}. ${reply.message}`);
}

/** The grower has confirmed this plant, or with null has said that the guess is wrong. */
function onPlant(plantId) {
  byId("plant").focus({ preventScroll: true });
  if (plantId) return diagnose({ plantId, reveal: true });
  byId("plant").scrollIntoView({ block: "center" });
  byId("plant").showPicker?.();
}

function showError(error, retry) {
  fill(byId("announcement"));
  showInSight("error", errorBox(error, retry));
}

/** Once the faulty photos are known. Returns whether there was anything to tell. */
function showLeftOut() {
  const counts = { most: MAX_PHOTOS, leftOut: chosen.dropLeftOut() };
  const text = _("{most} photos is the most for one plant. Left out: {leftOut}.", counts);
  if (counts.leftOut) showInSight("left-out", warning(text));
  return counts.leftOut > 0;
}

function showInSight(id, notice) {
  fill(byId(id), notice);
  byId(id).scrollIntoView({ block: "nearest" });
}

const warning = (text) => html("p", { class: "notice warning" }, text);

// A file that was chosen by itself is always tried. Some systems give HEIC no type.
const isWorthTrying = ({ path, file }) =>
  !path.includes("/") || file.type.startsWith("image/") || /\.hei[cf]$/i.test(path);

function add(found) {
  const files = found.filter(isWorthTrying).map(({ file }) => file);
  if (!files.length) return showInSight("left-out", warning(_("No photos were found there.")));
  chosen.add(files);
  diagnose({ reveal: true });
}

/** The service writes the page in the other language, so the photos have to be carried there. */
async function changeLanguage(event) {
  if (!chosen.wanted.length || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const uploads = await Promise.all(chosen.wanted.map((photo) => photo.upload()));
  // As bytes: a private window of Safari stores no blobs.
  const copy = async ({ name, blob }) => ({ name, bytes: await blob.arrayBuffer() });
  const photos = await Promise.all(uploads.filter(({ blob }) => blob).map(copy));
  await handOver({ photos, plantId: byId("plant").value });
  location.assign(event.target.href);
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
byId("this-page").onclick = (event) => event.preventDefault();
for (const link of byId("languages").children) link.onclick = changeLanguage;

takeOver().then((earlier) => {
  if (earlier) chosen.add(earlier.photos.map(({ name, bytes }) => new File([bytes], name)));
  diagnose({ plantId: earlier?.plantId, reveal: Boolean(earlier) });
});
