// Carry a value from this page to the next one, as when the language changes. Photos are too large
// for sessionStorage, so they wait in IndexedDB, and are deleted as they are taken.

import { STORAGE_NAME } from "../shared/remembered.js";

const STORE = "handover";

export const handOver = (value) => transact((store) => store.put(value, 0));

/** Resolves to the value, or to undefined if none was left or the browser blocks storage. */
export function takeOver() {
  return transact((store) => {
    const request = store.get(0);
    store.clear();
    return request;
  });
}

function transact(work) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(`${STORAGE_NAME}${STORE}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, "readwrite");
      const request = work(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  }).catch(() => undefined);
}
