// Ask for the API key when the service wants one, and keep it for this tab only.

import { button, html } from "./dom.js";
import { _ } from "./language.js";
import { recall, remember } from "./remembered.js";

let key = recall("sessionStorage", "apiKey") ?? "";
let question = null;

/** A header holds bytes, and the service compares them with the key's UTF-8. */
export const keyHeader = () => String.fromCharCode(...new TextEncoder().encode(key));

/** Resolves to whether a key was entered. Requests that are refused together share one dialog. */
export function askForKey() {
  question ??= showDialog().finally(() => (question = null));
  return question;
}

function showDialog() {
  const input = html("input", { id: "api-key", type: "password", required: true });
  const prompt = key
    ? html("p", { class: "notice error" }, _("That key was refused. Check it and enter it again."))
    : html("p", {}, _("This service needs a key. It is kept until you close this tab."));
  const dialog = html(
    "dialog",
    { "aria-labelledby": "api-key-title", class: "narrow" },
    html(
      "form",
      { method: "dialog", class: "stack" },
      html("h2", { id: "api-key-title" }, _("Enter your key")),
      prompt,
      html("div", { class: "field" }, html("label", { for: "api-key" }, _("API key")), input),
      html(
        "div",
        { class: "row" },
        html("button", { class: "primary", value: "entered" }, _("Continue")),
        button(_("Cancel"), () => dialog.close()),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      const entered = dialog.returnValue === "entered";
      if (entered) {
        key = input.value.trim();
        remember("sessionStorage", "apiKey", key);
      }
      resolve(entered);
    };
  });
}
