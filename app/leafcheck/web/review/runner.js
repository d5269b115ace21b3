// Send the batch to /identify, a few photos at a time, and show how far it has got.

import { identify } from "../shared/api.js";
import { byId, setText } from "../shared/dom.js";
import { shrink, UnreadableFileError } from "../shared/shrink.js";
import { counted } from "../shared/wording.js";
import { withExifOf } from "./exif.js";
import { resultOf } from "./labels.js";

// Enough to overlap shrinking, sending and inference, and few enough to leave room for others.
const LANES = 3;

export class Runner {
  #batch;
  #askService;
  /** id → whether to diagnose it even if the service has answered it already */
  #queue = new Map();
  #total = 0;
  #run = null;

  /** `askService` resolves to its description. It may have been restarted since the last run. */
  constructor(batch, askService) {
    this.#batch = batch;
    this.#askService = askService;
    byId("run-toggle").onclick = () => (this.#run ? this.#pause("Paused.") : this.#start());
  }

  get isRunning() {
    return this.#run !== null;
  }

  has(id) {
    return this.#queue.has(id);
  }

  enqueue(ids, { again = false } = {}) {
    const done = this.#queue.size ? this.#total - this.#queue.size : 0;
    for (const id of ids) this.#queue.set(id, again);
    this.#total = done + this.#queue.size;
    this.#start();
  }

  cancel() {
    this.#queue.clear();
    this.#pause("");
  }

  #pause(note) {
    this.#run?.abort();
    this.#run = null;
    this.#say(note);
  }

  async #start() {
    this.#run?.abort();
    const { signal } = (this.#run = new AbortController());
    this.#say("");
    // The lanes share one iterator. A photo stays queued until it is answered, so a pause loses none.
    const queued = [...this.#queue].values();
    const lane = async ({ basis, classList }) => {
      for (const [id, again] of queued) {
        const photo = this.#batch.photos.get(id);
        const isDue = photo && (again || photo.result?.basis !== basis);
        const findings = isDue && (await this.#examine(this.#batch.files.get(id), signal));
        signal.throwIfAborted();
        this.#queue.delete(id);
        if (findings?.result)
          Object.assign(findings.result, { basis, classList, answeredAt: Date.now() });
        if (findings) this.#batch.record(id, findings);
        this.#say("");
      }
    };
    try {
      const service = await this.#askService();
      await Promise.all(Array.from({ length: LANES }, () => lane(service)));
      if (!signal.aborted) this.#pause("");
    } catch (error) {
      if (!signal.aborted) this.#pause(`Paused. ${error.message}`);
    }
  }

  async #examine(file, signal) {
    const onBusy = (seconds) => this.#say(`The service is busy; trying again in ${seconds} s.`);
    try {
      return await diagnose(file, { signal, onBusy, busyRetries: Infinity });
    } catch (error) {
      if (error instanceof UnreadableFileError) {
        return { error: "It can't be read. Was it moved or renamed? Add its folder again." };
      }
      if (error.blamesPhoto) return { error: error.message };
      throw error;
    }
  }

  #say(note) {
    const done = this.#total - this.#queue.size;
    byId("run").hidden = this.#queue.size === 0;
    Object.assign(byId("run-bar"), { max: this.#total || 1, value: done });
    const text = `Diagnosed ${done.toLocaleString("en")} of ${counted(this.#total, "photo")}.`;
    setText(byId("run-text"), `${text} ${note}`);
    setText(byId("run-toggle"), this.#run ? "Pause" : "Resume");
  }
}

async function diagnose(file, options) {
  const { name, blob, thumbnail } = await shrink(file);
  const send = (photo) =>
    identify([{ name, blob: photo }], "", { ...options, symptomMap: true, preview: !thumbnail });
  const isShrunk = blob.size < file.size;
  // Other formats go whole, for their capture time, unless the service can't take them so.
  const dated = isShrunk ? ((await withExifOf(file, blob)) ?? file) : blob;
  const reply = await send(dated).catch((error) => {
    if (dated === file && isShrunk && error.blamesPhoto) return send(blob);
    throw error;
  });
  const { takenAt, symptomMap, preview } = reply.photos[0];
  // Bytes, since Safari's private windows can't store a Blob.
  const jpeg = thumbnail ? await thumbnail.arrayBuffer() : bytesOf(preview);
  return { takenAt, picture: { jpeg, symptomMap }, result: resultOf(reply) };
}

const bytesOf = (dataUrl) =>
  Uint8Array.from(atob(dataUrl.split(",")[1]), (letter) => letter.charCodeAt(0)).buffer;
