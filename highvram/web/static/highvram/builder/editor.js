// The sources, profiles and rows of the draft, as fields.

import { control } from "./controls.js";
import { PROFILE, ROW, SOURCE, copyOf, fillBlanks, keysOf, placeOf, put, valueAt } from "./document.js";
import { button, byId, counted, el, fill, folded, paged, settings } from "./dom.js";
import { figureText } from "./preview.js";

// The fields shown at first. The schema's others are one tap away.
const FIRST = {
  source: settings.addingTo ? ["url"] : ["url", "title", "author"],
  profile: ["locator"],
  hardware: ["name", "accelerator_count", "accelerator_memory"],
  model: ["name", "quantization", "artifact"],
  runtime: ["name", "version"],
  workload: ["test", "prompt_tokens", "generated_tokens"],
  row: ["metric", "value", "unit"],
};
const ASSIGNED = ["key", "configuration_id", "id"];

function headline(profile) {
  const name = profile.hardware?.name ?? profile.hardware?.system;
  const setup = [profile.model?.name, name, profile.workload?.test].filter(Boolean).join(" · ");
  const figures = profile.observations.filter((row) => row.value !== undefined).slice(0, 3).map(figureText);
  return [el("span", { class: "muted" }, setup), " ", el("span", { class: "figures" }, figures.join("; "))];
}

export class Editor {
  // `app` has the document, and hears of each change: typed(), drew(), restructure(message, change, pointer).
  constructor(app) {
    this.app = app;
    this.opened = new WeakSet();
  }

  draw() {
    this.lists = new Map();
    this.headlines = new Map();
    fill(byId("sources"), this.list("/sources", "source", this.source));
  }

  list(pointer, noun, draw) {
    const entries = valueAt(this.app.doc, keysOf(pointer));
    const node = paged(entries, noun, (entry, at) => draw.call(this, entry, `${pointer}/${at}`, entries, at));
    this.lists.set(pointer, node);
    return node;
  }

  control(pointer, schema) {
    const keys = keysOf(pointer);
    return control(pointer, schema, valueAt(this.app.doc, keys), (value) => {
      put(this.app.doc, keys, value);
      if (keys.at(-1) === "metric") this.fitUnit(pointer.replace(/metric$/, "unit"), value);
      const [profile, summary] = this.headlines.get(`/${keys.slice(0, 4).join("/")}`) ?? [];
      if (summary) fill(summary, headline(profile));
      this.app.typed(pointer);
    });
  }

  fitUnit(pointer, metric) {
    const [only, ...others] = settings.metrics[metric]?.units ?? [];
    if (!only || others.length) return;
    put(this.app.doc, keysOf(pointer), only);
    byId(pointer).value = only;
  }

  fields(pointer, schema, group) {
    const holder = valueAt(this.app.doc, keysOf(pointer)) ?? {};
    const grid = (keys) => el("div", { class: "controls" }, keys.map((key) => this.control(`${pointer}/${key}`, schema.properties[key])));
    const rest = Object.keys(schema.properties).filter(
      (key) => schema.properties[key]["x-kind"] && !FIRST[group].includes(key) && (key in holder || !ASSIGNED.includes(key)),
    );
    const stated = rest.filter((key) => key in holder).length;
    const more = folded(`More about the ${group}${stated ? ` (${stated} stated)` : ""}`, () => (this.app.drew(), grid(rest)), { class: "rest" });
    more.dataset.holds = rest.map((key) => `${pointer}/${key}`).join(" ");
    return [grid(FIRST[group]), more];
  }

  remover(noun, siblings, at) {
    const remove = () => this.app.restructure(`Removed the ${noun}.`, () => siblings.splice(at, 1));
    return siblings.length > 1 && button(`Remove ${noun}`, remove, { class: "danger", "aria-label": `Remove ${noun} ${at + 1}` });
  }

  adder(text, pointer, make, field, at) {
    const siblings = valueAt(this.app.doc, keysOf(pointer));
    const place = at ?? siblings.length;
    return button(text, () => this.app.restructure("", () => siblings.splice(place, 0, make()), `${pointer}/${place}/${field}`));
  }

  source(source, pointer, siblings, at) {
    const title = siblings.length > 1 ? `Source ${at + 1}` : "Source";
    const add = this.adder("Add a profile", `${pointer}/profiles`, () => ({ observations: [{}] }), "hardware/name");
    return el(
      "section",
      {},
      el("div", { class: "card" }, el("h2", {}, title), this.fields(pointer, SOURCE, "source")),
      el("h2", {}, "Profiles"),
      el("p", { class: "helptext" }, "A profile is one setup and one test. Its rows are the figures that it gave."),
      this.list(`${pointer}/profiles`, "profile", this.profile),
      el("p", { class: "row" }, add, this.remover("source", siblings, at)),
    );
  }

  profile(profile, pointer, siblings, at) {
    const summary = el("span", {}, headline(profile));
    this.headlines.set(pointer, [profile, summary]);
    const title = [el("strong", {}, `Profile ${at + 1}`), " ", summary];
    const node = folded(title, () => this.profileBody(profile, pointer, siblings, at), { class: "card profile" });
    node.addEventListener("toggle", () => (node.open ? this.opened.add(profile) : this.opened.delete(profile)));
    if (this.opened.has(profile) || at === 0) node.show();
    return node;
  }

  profileBody(profile, pointer, siblings, at) {
    const group = (title, ...content) => el("fieldset", {}, el("legend", {}, title), content);
    const part = (name, title) => {
      const shared = name !== "workload" && siblings.length > 1 && this.sharer(name, profile, siblings);
      return group(title, this.fields(`${pointer}/${name}`, PROFILE.properties[name], name), shared);
    };
    const copy = this.adder("Copy profile", pointer.replace(/\/\d+$/, ""), () => copyOf(profile), "observations/0/value", at + 1);
    const rows = this.list(`${pointer}/observations`, "row", this.row);
    this.app.drew();
    return [
      group("Figures", rows, this.adder("Add a row", `${pointer}/observations`, () => ({}), "metric")),
      part("hardware", "Hardware"),
      part("model", "Model"),
      part("runtime", "Runtime"),
      part("workload", "Workload"),
      group("In the source", this.fields(pointer, PROFILE, "profile")),
      el("p", { class: "row" }, copy, this.remover("profile", siblings, at)),
    ];
  }

  sharer(part, profile, siblings) {
    // Another card's driver or memory says nothing about this one's.
    const mayBeAlike = (other) => ["name", "system"].every((key) => [undefined, profile[part]?.[key]].includes(other[part]?.[key]));
    const share = () => `Filled in blanks of ${counted(fillBlanks(siblings.filter(mayBeAlike), profile, [part]), "profile")}.`;
    return button(`Use this ${part} for the other profiles’ blanks`, () => this.app.restructure(share), { class: "quiet" });
  }

  row(row, pointer, siblings, at) {
    const attributes = { class: "observation", role: "group", "aria-label": `Row ${at + 1}` };
    return el("div", attributes, this.fields(pointer, ROW, "row"), this.remover("row", siblings, at));
  }

  // Draw and unfold whatever hides a field, then put the cursor in it.
  reveal(pointer) {
    const place = placeOf(pointer);
    if (!place) return;
    let above = "";
    place.indexes.forEach((index, level) => {
      above += `/${["sources", "profiles", "observations"][level]}`;
      this.lists.get(above).showUpTo(index)?.show?.();
      above += `/${index}`;
    });
    const candidates = place.keys.map((_, n) => `${above}/${place.keys.slice(0, n + 1).join("/")}`);
    for (const candidate of candidates) document.querySelector(`[data-holds~="${CSS.escape(candidate)}"]`)?.show();
    const field = candidates.map(byId).find(Boolean);
    field?.focus({ preventScroll: true });
    field?.scrollIntoView({ block: "center" });
  }
}
