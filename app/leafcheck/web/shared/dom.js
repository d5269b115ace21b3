// Build elements without markup strings, so that a file name can only ever be text.

import { _ } from "./language.js";

export const byId = (id) => document.getElementById(id);

/** Attributes named on… are listeners. Null and false attributes and children are left out. */
export function html(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, children);
  return element;
}

const isPresent = (value) => value != null && value !== false;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
}

/** Like `fill`, but children that are already in order stay put, and so keep the focus. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/** Screen readers repeat a live region whenever it is written, even with the same words. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const button = (text, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, text);

export function list(tag, items, attributes = {}) {
  return html(
    tag,
    attributes,
    items.map((item) => html("li", {}, item)),
  );
}

/** A definition list of [name, value] pairs. */
export function facts(pairs) {
  const fact = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html("dl", { class: "facts" }, pairs.map(fact));
}

export function errorBox(error, retry) {
  return html(
    "div",
    { class: "notice error" },
    html("p", {}, error.message),
    retry && button(_("Try again"), retry),
  );
}

export function downloadTable(filename, text) {
  const byteOrderMark = "\ufeff"; // what makes Excel read the file as UTF-8
  const file = new Blob([byteOrderMark, text], { type: "text/tab-separated-values" });
  const href = URL.createObjectURL(file);
  html("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
