// Ace in place of the text area, with the server's error marked on its line.

const source = document.getElementById("source");

function markError(editor, { line, cause }) {
  const row = Number(line) - 1;
  editor.session.setAnnotations([{ row, text: cause, type: "error" }]);
  const marker = editor.session.addMarker(new ace.Range(row, 0, row, 1), "error-line", "fullLine", true);
  editor.session.once("change", () => editor.session.removeMarker(marker));
  editor.resize(true);
  editor.gotoLine(row + 1);
  editor.scrollToLine(row, true);
}

function start() {
  const host = document.createElement("div");
  source.after(host);
  source.hidden = true;
  const editor = ace.edit(host, {
    useWorker: false, // It would need a looser content security policy, and the server checks the text anyway.
    mode: `ace/mode/${source.dataset.mode}`,
    value: source.value,
    showPrintMargin: false,
    enableKeyboardAccessibility: true,
    textInputAriaLabel: "Source",
  });
  const dark = matchMedia("(prefers-color-scheme: dark)");
  dark.onchange = () => editor.setTheme(`ace/theme/${dark.matches ? "github_dark" : "github_light_default"}`);
  dark.onchange();
  editor.commands.addCommand({
    name: "save",
    bindKey: { win: "Ctrl-S", mac: "Command-S" },
    exec: () => source.form.requestSubmit(),
  });
  if (source.dataset.line) markError(editor, source.dataset);
  editor.focus();

  let unsaved = "cause" in source.dataset;
  editor.session.on("change", () => (unsaved = true));
  source.form.addEventListener("submit", () => {
    source.value = editor.getValue();
    unsaved = false;
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

if (source) start();
