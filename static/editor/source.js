// The source view: Ace, with the server's error marked on its line. Text is kept as it is typed.

import { $, dark, element } from "./dom.js";
import { ask, onChange, send, sentence, state } from "./draft.js";

const PAUSE_MS = 500;
let loading, editor, shown, marker, timer;
let kept = Number(sessionStorage.getItem(`${state.url}text`)); // The id under which the server has this tab's text.
let filling = false;
let unkept = false; // The server has not taken the text, so it is only here.
let latest = 0;
let writing = Promise.resolve();

export const hasText = () => Boolean(timer || unkept || kept);

async function loadAce() {
  const script = Object.assign(element("script"), { src: $("source").dataset.ace });
  await new Promise((loaded) => (document.head.appendChild(script).onload = loaded));
  editor = ace.edit("source-text", {
    useWorker: false, // It would need a looser content security policy, and the server checks the text anyway.
    showPrintMargin: false,
    enableKeyboardAccessibility: true,
    textInputAriaLabel: "Source",
  });
  dark.onchange = () => editor.setTheme(`ace/theme/${dark.matches ? "github_dark" : "github_light_default"}`);
  dark.onchange();
  editor.commands.addCommand({ name: "apply", bindKey: { win: "Ctrl-Enter", mac: "Command-Enter" }, exec: settle });
  editor.session.on("change", () => {
    if (filling) return;
    clearTimeout(timer);
    timer = setTimeout(keep, PAUSE_MS);
    showButtons();
  });
}

function showButtons() {
  $("source-apply").disabled = $("source-revert").disabled = !hasText();
  $("other-text").hidden = !otherText();
}

/** The latest text that is not this tab's. */
export const otherText = () => state.texts.findLast((id) => id !== kept);

export function own(id) {
  kept = id;
  sessionStorage.setItem(`${state.url}text`, id);
  document.dispatchEvent(new Event("draft:state"));
}

function mark({ error, file, line }, reveal) {
  const here = line && file === shown.files?.[shown.file];
  const place = [!here && file, line && `line ${line}`].filter(Boolean).join(", ");
  $("source-error").hidden = !error;
  $("source-error").textContent = error ? sentence(place ? `${place}: ${error}` : error) : "";
  editor.session.removeMarker(marker);
  editor.session.setAnnotations(here ? [{ row: line - 1, text: error, type: "error" }] : []);
  if (here) marker = editor.session.addMarker(new ace.Range(line - 1, 0, line - 1, 1), "error-line", "fullLine", true);
  if (here && reveal) editor.scrollToLine(line - 1, true);
}

/** One at a time, as each names the text that the one before has left. */
function write(path, body = {}) {
  writing = writing.then(async () => {
    const answer = await send(`source/${path}`, { ...body, kept });
    if (!answer.error) own(answer.kept ?? 0);
    return answer;
  });
  return writing;
}

async function keep(reveal) {
  clearTimeout(timer);
  timer = null;
  const { view, file, step } = shown;
  const text = editor.getValue();
  const answer = await write("keep", { view, file, step, text });
  unkept = Boolean(answer.error);
  mark(answer.fault ?? answer, reveal);
  return !(answer.error || answer.fault);
}

/** Applies the typed text, if there is any. False if it has an error. */
export async function settle() {
  if (!editor || !hasText()) return true;
  if (!(await keep(true))) return false;
  const answer = await write("apply");
  mark(answer, true);
  if (!answer.error) load();
  return !answer.error;
}

function viewButton([view, title]) {
  const button = element("button", "button small", title);
  button.ariaPressed = view === shown.view;
  button.onclick = async () => (await settle()) && load({ view });
  return button;
}

async function load(choice = { view: shown?.view, file: shown?.file }) {
  const mine = ++latest;
  const [answer] = await Promise.all([ask("source", { ...choice, kept }), (loading ??= loadAce())]);
  if (mine !== latest || timer || unkept) return;
  shown = answer;
  if (!answer.error) own(answer.kept);
  const { views = {}, files = [], losses = [], text = "", unavailable = answer.error } = answer;
  $("source-views").replaceChildren(...Object.entries(views).map(viewButton));
  $("source-file").replaceChildren(...files.map((name, index) => new Option(name.replace(/^.*\.(zip|tar|tgz|tar\.gz)\//i, ""), index, false, index === answer.file)));
  $("source-file").hidden = files.length < 2;
  $("source-losses").hidden = !losses.length;
  $("source-losses").lastElementChild.replaceChildren(...losses.map((loss) => element("li", "", loss)));
  $("source-unavailable").textContent = unavailable ? sentence(unavailable) : "";
  $("source-unavailable").hidden = !unavailable;
  $("source-text").hidden = Boolean(unavailable);
  filling = true;
  if (text !== editor.getValue()) editor.session.setValue(text);
  filling = false;
  editor.session.setMode(`ace/mode/${answer.mode ?? "ini"}`);
  editor.resize(true);
  mark(answer.fault ?? {}, true);
}

$("source").addEventListener("view:shown", () => load());
onChange(() => $("source").hidden || hasText() || load());
// Another tab has taken this one's text over, and it must not be lost with that tab's changes.
document.addEventListener("draft:news", () => kept && shown && !state.texts.includes(kept) && keep());
if (!state.texts.includes(kept)) kept = 0;
document.addEventListener("draft:state", showButtons);
showButtons();
$("source-apply").onclick = settle;
$("source-revert").onclick = async () => {
  clearTimeout(timer);
  timer = null;
  unkept = false;
  await write("revert");
  load();
};
$("source-file").onchange = async ({ target }) => {
  const file = Number(target.value);
  if (await settle()) load({ view: shown.view, file });
  else target.value = shown.file;
};
addEventListener("beforeunload", (event) => (timer || unkept) && event.preventDefault());
