// Send the batch to /identify, a few photos at a time, and show how far it has got.

import { identify } from "../shared/api.js";
import { byId, setText } from "../shared/dom.js";
import { counted } from "../shared/wording.js";
import { resultOf } from "./labels.js";

// Enough to overlap reading, sending and inference, and few enough to leave room for others.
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
    const lane = async ({ basis, classList, rules }) => {
      for (const [id, again] of queued) {
        const photo = this.#batch.photos.get(id);
        const isDue = photo && (again || photo.result?.basis !== basis);
        const findings = isDue && (await this.#examine(this.#batch.files.get(id), rules, signal));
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

  /** The file goes as it is, so that the page and the commands give the same numbers. */
  async #examine(file, { largestPhotoBytes }, signal) {
    // Read first, or a file that has gone would look like a lost connection. One byte over the
    // limit is enough for the service to refuse it.
    const start = file.slice(0, largestPhotoBytes + 1);
    const bytes = await start.arrayBuffer().catch(() => null);
    if (!bytes)
      return { error: "It can't be read. Was it moved or renamed? Add its folder again." };
    const onBusy = (seconds) => this.#say(`The service is busy; trying again in ${seconds} s.`);
    try {
      const photo = { name: file.name, blob: new Blob([bytes]) };
      return await diagnose(photo, { signal, onBusy, busyRetries: Infinity });
    } catch (error) {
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

async function diagnose(photo, options) {
  const reply = await identify([photo], "", { ...options, symptomMap: true, preview: true });
  const { takenAt, symptomMap, preview } = reply.photos[0];
  // Bytes, since Safari's private windows can't store a Blob.
  return { takenAt, picture: { jpeg: bytesOf(preview), symptomMap }, result: resultOf(reply) };
}

const bytesOf = (dataUrl) =>
  Uint8Array.from(atob(dataUrl.split(",")[1]), (letter) => letter.charCodeAt(0)).buffer;
