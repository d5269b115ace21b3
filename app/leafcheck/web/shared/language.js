// The page's words in its own language. The service puts the catalogue in the page that it sends.

export const LANGUAGE = document.documentElement.lang;

const catalogue = JSON.parse(document.getElementById("catalogue")?.textContent ?? "{}");

/** Translates, and fills each {name}. Write the English in the call, where Babel can find it. */
export function _(english, values = {}) {
  return (catalogue[english] ?? english).replace(/\{(\w+)\}/g, (whole, name) => values[name]);
}
