// The settings of /series/score. An edit is previewed at once, and kept only when applied.

import { byId, fill, html, setText } from "../shared/dom.js";
import { recall, remember } from "../shared/remembered.js";

const RULES = {
  product: "Focus times ratio: the onset must be both sharp and unrivalled.",
  ratio: "How far the onset stands above its nearest rival.",
  focus: "How much of the belief lies within the window.",
  peak: "The belief in that one photo.",
  custom: "The ratio, with alpha setting how far focus is ignored.",
};
const SHARE = { type: "range", min: 0, max: 1, step: 0.01 };
const FIELDS = {
  seriesThreshold: ["Series threshold", SHARE],
  segmentThreshold: ["Segment threshold", SHARE],
  rule: ["Onset rule"],
  alpha: ["Alpha", SHARE],
  window: ["Window, in photos", { type: "number", min: 0, max: 2000, required: true }],
};
const NAMES = Object.keys(FIELDS);
const settingsIn = (source) => Object.fromEntries(NAMES.map((name) => [name, source[name]]));

export class RulePanel {
  /** The settings on show, applied or not. */
  settings;
  #applied;
  #onChange;
  #form = byId("rules");

  constructor(calibration, onChange) {
    this.#onChange = onChange;
    const stored = () =>
      settingsIn({ ...calibration, ...recall("localStorage", "seriesSettings") });
    this.#applied = stored();
    fill(byId("rule-fields"), NAMES.map(field));
    this.#load(this.#applied);

    this.#form.oninput = ({ target }) => this.#edit(target);
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      this.#applied = this.settings;
      remember("localStorage", "seriesSettings", this.#applied);
      this.#show();
    };
    const switchTo = (settings) => {
      this.#load(settings);
      onChange();
    };
    // Another tab may have applied others. An edit in this one stays a preview.
    addEventListener("storage", () => {
      const draft = this.#isDraft && this.settings;
      this.#applied = stored();
      switchTo(draft || this.#applied);
    });
    byId("abandon-rules").onclick = () => switchTo(this.#applied);
    byId("default-rules").onclick = () => switchTo(settingsIn(calibration));
    byId("copy-rules").onclick = copySettings;
  }

  get #isDraft() {
    return NAMES.some((name) => this.settings[name] !== this.#applied[name]);
  }

  #load(settings) {
    this.settings = settings;
    for (const name of NAMES) this.#form.elements[name].value = settings[name];
    this.#show();
  }

  #edit(input) {
    if (!input.validity.valid) {
      return setText(byId("rule-state"), "The window must be a whole number from 0 to 2,000.");
    }
    const value = input.name === "rule" ? input.value : input.valueAsNumber;
    this.settings = { ...this.settings, [input.name]: value };
    this.#show();
    this.#onChange();
  }

  #show() {
    const [settings, isDraft] = [this.settings, this.#isDraft];
    for (const name of NAMES.filter((name) => FIELDS[name][1] === SHARE)) {
      setText(byId(`rule-${name}-value`), settings[name].toFixed(2));
    }
    byId("rule-alpha").closest(".field").hidden = settings.rule !== "custom";
    setText(byId("rule-meaning"), RULES[settings.rule]);
    setText(byId("rule-json"), JSON.stringify(settings, null, 2));
    setText(
      byId("rule-state"),
      isDraft ? "Previewing: not applied yet." : "These settings are applied.",
    );
    this.#form.classList.toggle("draft", isDraft);
  }
}

function field(name) {
  const [title, attributes] = FIELDS[name];
  const id = `rule-${name}`;
  const heading = html(
    "div",
    { class: "row spread" },
    html("label", { for: id }, title),
    attributes === SHARE && html("span", { id: `${id}-value`, class: "value" }),
  );
  const control = attributes
    ? html("input", { id, name, ...attributes })
    : [
        html(
          "select",
          { id, name },
          Object.keys(RULES).map((rule) => new Option(rule)),
        ),
        html("p", { id: "rule-meaning", class: "hint" }),
      ];
  return html("div", { class: "field" }, heading, control);
}

async function copySettings() {
  try {
    await navigator.clipboard.writeText(byId("rule-json").textContent);
    setText(byId("rule-state"), "Copied.");
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(byId("rule-json"));
    setText(byId("rule-state"), "The settings are selected: copy them with Ctrl+C or ⌘C.");
  }
}
