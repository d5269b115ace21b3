// The one place where the page reports on what was just asked of it.

import { byId, errorBox, fill, html, list } from "../shared/dom.js";

const MOST_LINES = 2000;

export const showError = (error, retry) => fill(byId("notice"), errorBox(error, retry));

export const notify = (parts, kind) => fill(byId("notice"), reportOf(parts, kind));

/** Each part is [text, lines?]; a part that is false or 0 is left out. */
export function reportOf(parts, kind = "warning") {
  const shown = parts.filter(Boolean).map(([text, lines = []]) => {
    const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
    const items = [...lines.slice(0, MOST_LINES), ...more];
    return [
      html("p", {}, text),
      lines.length > 0 && list("ul", items, { class: "scrolling", tabindex: 0 }),
    ];
  });
  return shown.length > 0 && html("div", { class: `notice ${kind}` }, shown);
}
