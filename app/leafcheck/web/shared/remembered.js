// Small values that outlive a reload. `area` is "localStorage" or "sessionStorage".

/** Services under different path prefixes share an origin, but must not share their storage. */
export const STORAGE_NAME = `leafcheck:${new URL(".", location.href).pathname}`;

export function recall(area, name) {
  try {
    return JSON.parse(window[area].getItem(STORAGE_NAME + name));
  } catch {
    return null;
  }
}

export function remember(area, name, value) {
  try {
    window[area].setItem(STORAGE_NAME + name, JSON.stringify(value));
  } catch {
    // The browser blocks storage; the value still holds until the page is closed.
  }
}
