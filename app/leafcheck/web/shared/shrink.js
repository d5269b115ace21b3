// Shrink photos off the main thread, so that a slow connection works and the page never stalls.

import { _ } from "./language.js";

// Far more than the service takes: such a file is refused, and not worth the memory.
const LARGEST_COPY_BYTES = 100 * 2 ** 20;

export class UnreadableFileError extends Error {
  message = _("The file can't be read. Was it moved or deleted?");
}

const waiting = new Map();
let lastId = 0;
let worker = new Worker(new URL("shrink-worker.js", import.meta.url));

worker.onmessage = ({ data }) => {
  waiting.get(data.id)(data);
  waiting.delete(data.id);
};
worker.onerror = () => {
  worker = null;
  for (const resolve of waiting.values()) resolve({});
  waiting.clear();
};

/**
 * Resolves to {name, blob, thumbnail}. Where the browser can't shrink the photo, as with HEIC,
 * `blob` has the file's own bytes, for the service to judge. `thumbnail` is null unless the browser
 * is sure to see the photo as the service will: ask the service for a preview then.
 */
export async function shrink(file) {
  const { smaller, thumbnail } = await new Promise((resolve) => {
    if (!worker) return resolve({});
    waiting.set(++lastId, resolve);
    worker.postMessage({ id: lastId, file });
  });
  return { name: file.name, blob: smaller ?? (await inMemory(file)), thumbnail: thumbnail ?? null };
}

/** A File is read again at each upload, and if it has gone, that looks like a lost connection. */
async function inMemory(file) {
  if (file.size > LARGEST_COPY_BYTES) return file;
  try {
    return new Blob([await file.arrayBuffer()], { type: file.type });
  } catch {
    throw new UnreadableFileError();
  }
}
