// The builder: a draft, its fields, and the buttons that act on it.

import { drawChecklist } from "./checklist.js";
import { mergeImported, inWords, parseExactly, placeOf, profilesOf, rowsOf } from "./document.js";
import { button, byId, counted, el, fill, notice, settings } from "./dom.js";
import * as drafts from "./drafts.js";
import { Editor } from "./editor.js";
import { preview } from "./preview.js";
import * as server from "./server.js";
import { validate } from "./validate.js";

const MAX_LISTED = 30;
const MAX_BYTES = 10 * 1024 * 1024;
const behalf = byId("on-behalf-of");
const structuralFaults = (doc) => validate(settings.schema, doc).filter((problem) => problem.structural);
const stored = drafts.load();

let draft = stored && !structuralFaults(stored.document).length ? stored : drafts.fresh();
let unsaved = false;
let before = null; // the draft as Undo would restore it
let problems = [];
let refused = []; // what the server found
let showAll = false;
let timer;
const visited = new Set();

const editor = new Editor({
  get doc() {
    return draft.document;
  },
  typed(pointer) {
    refused = refused.filter((problem) => !`${problem.pointer}/`.startsWith(`${pointer}/`));
    if (pointer.endsWith("/url")) delete draft.addTo;
    say("", null);
    changed();
  },
  drew: () => queueMicrotask(markFields),
  restructure,
});

function say(message, undoTo) {
  before = undoTo;
  byId("said").textContent = message;
  byId("undo").hidden = !undoTo;
}

function save() {
  if (!unsaved) return;
  unsaved = false;
  const kept = drafts.save(draft);
  byId("saved").className = kept ? "helptext" : "notice warning";
  byId("saved").textContent = kept
    ? "Draft saved in this browser. It stays while you sign in."
    : "This browser cannot keep the draft. Download it before you leave this page or sign in.";
}

function changed() {
  unsaved = true;
  clearTimeout(timer);
  timer = setTimeout(refresh, 200);
}

function refresh() {
  clearTimeout(timer);
  save();
  problems = [...validate(settings.schema, draft.document), ...refused];
  markFields();
  listProblems();
  drawChecklist(draft.document, (pointer) => editor.reveal(pointer));
  if (byId("preview").open) fill(byId("public"), preview(draft.document));
  const forAnother = Boolean(behalf && draft.onBehalfOf);
  [byId("own-credit").hidden, byId("their-credit").hidden] = [forAnother, !forAnother];
}

// A fault shows once its field has been left, or when everything is asked for.
function markFields() {
  const details = new Map();
  for (const { pointer, detail } of problems) {
    for (let at = pointer; at.includes("/"); at = at.slice(0, at.lastIndexOf("/"))) {
      if (!details.has(at)) details.set(at, detail);
    }
  }
  for (const { dataset: { pointer } } of document.querySelectorAll("[data-pointer]")) {
    const detail = (showAll || visited.has(pointer)) && details.get(pointer);
    byId(`${pointer}:error`).textContent = detail || "";
    byId(pointer).setAttribute("aria-invalid", Boolean(detail));
  }
}

let listed;

function listProblems() {
  const shown = showAll ? problems : [];
  if (listed === (listed = JSON.stringify(shown))) return;
  const line = ({ pointer, detail }) => {
    const words = inWords(pointer, draft.document);
    return [placeOf(pointer) ? button(words, () => editor.reveal(pointer), { class: "quiet" }) : words, `: ${detail}`];
  };
  const lead = `${counted(shown.length, "field")} to fix before this can be submitted.`;
  fill(byId("problems"), shown.length > 0 && notice("error", lead, shown.slice(0, MAX_LISTED).map(line)));
}

function redraw() {
  refused = [];
  visited.clear();
  byId("pasted").value = draft.pasted;
  if (behalf) behalf.value = draft.onBehalfOf;
  editor.draw();
  refresh();
}

// `message` may be a function that makes the change and describes it. A described change can be undone.
function restructure(message, change, pointer) {
  const undoTo = structuredClone(draft);
  const scrolled = scrollY;
  change?.();
  const said = typeof message === "function" ? message() : message;
  unsaved = true;
  redraw();
  say(said, said ? undoTo : null);
  scrollTo(0, scrolled);
  if (pointer) editor.reveal(pointer);
  else byId("undo").focus({ preventScroll: true });
}

function refusal({ detail, errors = [] }) {
  const line = (error) => [inWords(error.pointer), error.detail].filter(Boolean).join(": ");
  return notice("error", detail, errors.slice(0, MAX_LISTED).map(line));
}

async function busy(buttons, work) {
  for (const id of buttons) byId(id).disabled = true;
  const answer = await work();
  for (const id of buttons) byId(id).disabled = false;
  return answer;
}

async function read(file, wasPasted) {
  if (file.size > MAX_BYTES) return fill(byId("reading"), notice("error", "An upload can be 10 MB at most."));
  fill(byId("reading"), notice("", "Reading…"));
  const answer = await busy(["read-text", "read-file"], () => server.read(file));
  if (!answer.document) return fill(byId("reading"), refusal(answer));
  const found = `Read ${counted(rowsOf(answer.document).length, "figure")} in ${counted(profilesOf(answer.document).length, "profile")}.`;
  restructure(found, () => {
    mergeImported(draft.document, answer.document);
    if (wasPasted && !answer.skipped.length) draft.pasted = "";
  });
  const skipped = answer.skipped.slice(0, MAX_LISTED).map(({ line, reason }) => `Line ${line}: ${reason}`);
  const leftOut = skipped.length > 0 && notice("warning", `Left out ${counted(answer.skipped.length, "line")}:`, skipped);
  fill(byId("reading"), notice("success", `${found} Check them below, and add what the output does not state.`), leftOut);
}

function tell(content) {
  fill(byId("outcome"), content);
  if (content) byId("outcome").focus();
}

async function reopen(file) {
  const failed = (errors, why = "") => tell(refusal({ detail: `${file.name} is not a submission document. ${why}`, errors }));
  let doc;
  try {
    doc = parseExactly(await file.text());
  } catch (error) {
    return failed([], error.message);
  }
  const faults = structuralFaults(doc);
  if (faults.length) return failed(faults);
  tell(null);
  showAll = true;
  restructure(`Opened ${file.name}.`, () => (draft.document = doc));
}

function download() {
  const file = new Blob([JSON.stringify(draft.document, null, 2), "\n"], { type: "application/json" });
  const href = URL.createObjectURL(file);
  el("a", { href, download: "highvram-submission.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showProblems() {
  showAll = true;
  refresh();
  if (problems.length) byId("problems").focus();
  return problems.length > 0;
}

function offer(offers) {
  const choice = (text, key) => button(text, () => ((draft.addTo = key), send()));
  const joins = offers.map(({ key, title }) => choice(`Send, adding to “${title}”`, key));
  const choices = el("p", { class: "row" }, joins, choice("Send as a separate source", settings.separate));
  return notice("", ["A published source already has this link. Nothing has been filed yet.", choices]);
}

async function send() {
  refused = [];
  tell(null);
  // Kept with the draft, so that a retry after a reload is the very same request.
  draft.version ??= settings.version;
  unsaved = true;
  if (showProblems()) return;
  const answer = await busy(["send"], () => server.send(draft));
  if (answer.receipt) {
    clearTimeout(timer);
    unsaved = false;
    drafts.discard();
    return location.assign(answer.receipt);
  }
  if (answer.code === "stale") delete draft.version;
  byId("sign-in").hidden = answer.status !== 401;
  refused = answer.errors ?? [];
  if (!showProblems()) tell(answer.offers ? offer(answer.offers) : refusal(answer));
}

function chooseFile(buttonId, inputId, use) {
  byId(buttonId).addEventListener("click", () => byId(inputId).click());
  byId(inputId).addEventListener("change", async ({ target }) => {
    if (target.files.length) await use(target.files[0]);
    target.value = "";
  });
}

const CLICKS = {
  "read-text": () =>
    draft.pasted.trim()
      ? read(new File([draft.pasted], "pasted"), true)
      : fill(byId("reading"), notice("error", "Paste the output first.")),
  "start-over": () => {
    showAll = false;
    restructure("Started over.", () => (draft = drafts.fresh()));
    drafts.discard();
  },
  undo: () => {
    [draft, unsaved] = [before, true];
    say("Undone.", null);
    fill(byId("reading"));
    redraw();
  },
  "to-finish": () => (byId("preview").open = true),
  download,
  send,
};

for (const [id, act] of Object.entries(CLICKS)) byId(id)?.addEventListener("click", act);
chooseFile("read-file", "file-to-read", read);
chooseFile("reopen", "file-to-reopen", reopen);
byId("pasted").addEventListener("input", ({ target }) => ((draft.pasted = target.value), changed()));
behalf?.addEventListener("input", () => ((draft.onBehalfOf = behalf.value.trim()), (refused = []), changed()));
byId("preview").addEventListener("toggle", refresh);
byId("sources").addEventListener("focusout", ({ target, relatedTarget }) => {
  const left = target.closest("[data-pointer]");
  if (!left || left.contains(relatedTarget)) return;
  visited.add(left.dataset.pointer);
  // Later, so that a message cannot move the button that is being pressed.
  clearTimeout(timer);
  timer = setTimeout(refresh, 200);
});
addEventListener("pagehide", save);

const others = drafts.others().map(({ title, address }) => [" ", el("a", { href: `?${address.slice(1)}` }, title), "."]);
fill(byId("other-drafts"), "Other drafts in this browser:", others).hidden = others.length === 0;
byId("plain").hidden = true;
byId("editor").hidden = false;
redraw();
if (draft === stored) say("Draft restored.", null);
