// The ways that files reach a page: a picker, or a drop anywhere on it.

import { byId } from "./dom.js";
import { _ } from "./language.js";

const isHidden = (name) => name.startsWith(".") || name.startsWith("__MACOSX");
const isVisible = ({ path }) => !path.split("/").slice(1).some(isHidden);

/** The button #name opens the hidden input #name-input. `receive` gets a list of {path, file}. */
export function onPick(name, receive) {
  const input = byId(`${name}-input`);
  byId(name).onclick = () => input.click();
  input.onchange = () => {
    const files = [...input.files].map(withPath).filter(isVisible);
    input.value = ""; // or picking the same file again would go unnoticed
    if (files.length) receive(files);
  };
}

export const withPath = (file) => ({ path: file.webkitRelativePath || file.name, file });

export function onDrop(receive, fail) {
  const highlight = (on) => document.body.classList.toggle("dragging", on);
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    highlight(false);
    // The items are emptied as soon as this handler returns.
    const found = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => {
        const entry = item.webkitGetAsEntry();
        return entry?.isDirectory ? walk(entry) : withPath(item.getAsFile());
      });
    Promise.all(found).then(
      (files) => receive(files.flat()),
      () => fail(new Error(_("What you dropped can't be read. Choose it with the button."))),
    );
  });
}

async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  // A reader gives a hundred entries at a time, then none.
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.filter(({ name }) => !isHidden(name)).map(walk))));
  }
}
