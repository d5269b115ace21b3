// The batch in IndexedDB, which has room for pictures where localStorage has not.

import { STORAGE_NAME } from "../shared/remembered.js";

const TABLES = ["photos", "thumbnails", "marks", "history"];

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Where the browser refuses storage, reads find nothing and `onFailure` is called. */
export async function openStorage(onFailure) {
  let database;
  try {
    const opening = indexedDB.open(STORAGE_NAME, 1);
    opening.onupgradeneeded = () =>
      TABLES.forEach((name) => opening.result.createObjectStore(name));
    database = await outcome(opening);
  } catch {
    // Each use fails below, and is reported there.
  }
  let unfinishedWrites = 0;

  async function read(table, ask, fallback) {
    try {
      return await ask(database.transaction(table).objectStore(table));
    } catch {
      onFailure();
      return fallback;
    }
  }

  async function write(tables, change) {
    unfinishedWrites++;
    try {
      const transaction = database.transaction(tables, "readwrite");
      await new Promise((resolve, reject) => {
        Object.assign(transaction, { oncomplete: resolve, onabort: reject });
        change((name) => transaction.objectStore(name));
        transaction.commit(); // at once, so that a reload just after a click keeps the click
      });
    } catch {
      onFailure();
    }
    unfinishedWrites--;
  }

  async function entriesOf(store) {
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(outcome));
    return keys.map((key, index) => [store.name, key, values[index]]);
  }

  return {
    /** As `save` takes them. */
    entries: (table) => read(table, entriesOf, []),
    get: (table, key) => read(table, (store) => outcome(store.get(key)), null),
    /** `entries` are [table, key, value], saved all or none. A missing value deletes the key. */
    save: (entries) =>
      write([...new Set(entries.map(([table]) => table))], (store) => {
        for (const [table, key, value] of entries) {
          if (value) store(table).put(value, key);
          else store(table).delete(key);
        }
      }),
    isWriting: () => unfinishedWrites > 0,
  };
}
