// The review page: takes in photos and labels, and keeps the three views in step with the batch.

import { byId, errorBox, fill, setText } from "../shared/dom.js";
import { onDrop, onPick } from "../shared/intake.js";
import { counted } from "../shared/wording.js";
import { addPhotos } from "./adding.js";
import { Batch } from "./batch.js";
import { Checker } from "./checker.js";
import { ignoreSecondClicks } from "./double-click.js";
import { ExportView } from "./export-view.js";
import { importLabels } from "./importing.js";
import { Labels } from "./labels.js";
import { notify, showError } from "./notice.js";
import { PhotosView } from "./photos-view.js";
import { describeService } from "./routes.js";
import { Runner } from "./runner.js";
import { SeriesView } from "./series-view.js";
import { showStatus } from "./status.js";
import { openStorage } from "./storage.js";

const REDRAW_EVERY_MS = 500;

function warnUnsaved() {
  const text = "This browser isn't saving your work. Export the labels before you leave the page.";
  if (!byId("storage-warning").firstChild) fill(byId("storage-warning"), errorBox(new Error(text)));
}

const labels = new Labels();
let service;

async function askService() {
  service = await describeService();
  labels.load(service);
  return service;
}

while (!service) {
  await askService().catch((error) => new Promise((retry) => showError(error, retry)));
  notify([]);
}
const storage = await openStorage(warnUnsaved);
const batch = await Batch.restore(storage);
const runner = new Runner(batch, askService);
const checker = new Checker(batch, labels);
const openChecker = (ids, index) => checker.open(ids, index);
const views = {
  photos: new PhotosView(batch, labels, openChecker),
  series: new SeriesView(batch, labels, openChecker, service.calibration),
  export: new ExportView(batch, labels, openChecker, service.rules),
};
let currentView = "photos";
let pendingRedraw = null;
let intakeTurn = Promise.resolve();

function render() {
  clearTimeout(pendingRedraw);
  pendingRedraw = null;
  const isEmpty = batch.photos.size + batch.marks.size + batch.history.size === 0;
  byId("work").hidden = isEmpty;
  byId("intake").classList.toggle("compact", !isEmpty);
  byId("undo").disabled = !batch.lastStep;
  for (const name of Object.keys(views)) {
    byId(`${name}-view`).hidden = name !== currentView;
    byId(`show-${name}`).setAttribute("aria-pressed", name === currentView);
  }
  showStatus(batch, runner, service);
  views[currentView].render();
}

/** One at a time, since each is matched against what the one before added. */
const inTurn = (take) => (found) => {
  intakeTurn = intakeTurn.then(() => take(found)).catch(showError);
};

const takePhotos = inTurn(async (found) => {
  const ids = await addPhotos(found, batch);
  if (ids.length) runner.enqueue(ids);
  render();
});

const takeLabels = inTurn(([{ file }]) => importLabels(file, batch, labels));

function diagnoseAgain() {
  const ids = [...batch.photos.keys()].filter((id) => batch.files.has(id));
  const missing = batch.photos.size - ids.length;
  const advice = "Add the folder again first: after a reload, the browser can't reopen";
  notify([missing && [`${advice} ${counted(missing, "photo")}.`]]);
  runner.enqueue(ids, { again: true });
}

function clearBatch() {
  if (!confirm("Clear this batch? Labels that you haven't exported will be lost.")) return;
  runner.cancel();
  currentView = "photos";
  notify([]);
  batch.clear();
}

batch.addEventListener("change", ({ detail }) => {
  if (detail === null) pendingRedraw ??= setTimeout(render, REDRAW_EVERY_MS);
  else {
    setText(byId("last-action"), detail);
    render();
  }
});
for (const name of Object.keys(views)) {
  byId(`show-${name}`).onclick = () => {
    currentView = name;
    render();
  };
}
onPick("folder", takePhotos);
onPick("files", takePhotos);
onPick("import", takeLabels);
onDrop((found) => {
  const isTable = found.length === 1 && /^[^/]*\.(tsv|csv|txt|xlsx)$/i.test(found[0].path);
  (isTable ? takeLabels : takePhotos)(found);
}, showError);
byId("rerun").onclick = diagnoseAgain;
byId("clear").onclick = clearBatch;
byId("undo").onclick = () => batch.undo();
addEventListener("keydown", ({ key, ctrlKey, metaKey, shiftKey, target }) => {
  const isTyping = target.matches?.("input:not([type=range], [type=checkbox])");
  if (key !== "z" || !(ctrlKey || metaKey) || shiftKey || isTyping) return;
  // Behind a dialog, nobody would see what is undone. The checker has an Undo of its own.
  const inFront = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  inFront.querySelector("#undo, #checker-undo")?.click();
});
ignoreSecondClicks();
addEventListener("beforeunload", (event) => {
  if (runner.isRunning || storage.isWriting()) event.preventDefault();
});

byId("intake").hidden = false;
setText(byId("last-action"), batch.lastStep?.description ?? "");
render();
