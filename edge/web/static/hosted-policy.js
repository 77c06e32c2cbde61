// The policy's editor: it keeps an unsaved edit, and points at a mistake.

export function followEditor(editor) {
  keepEdit(editor);
  showFault(editor);
}

// The key names the version in force, so an edit is left behind once it is saved.
function keepEdit(editor) {
  const key = `signalbox-policy/${editor.dataset.editor}`;
  const keep = () => sessionStorage.setItem(key, editor.value);
  const kept = sessionStorage.getItem(key) ?? editor.value;
  const note = document.getElementById("restored");
  if (document.documentElement.dataset.standsFor) {
    keep(); // the server has sent back what was typed
  } else if (kept !== editor.value) {
    editor.value = kept;
    note.hidden = false;
  }
  editor.addEventListener("input", keep);
  for (const control of document.querySelectorAll("[data-discard]")) {
    control.addEventListener("click", () => {
      sessionStorage.removeItem(key);
      editor.form.reset();
      note.hidden = true;
    });
  }
}

// Puts the caret where the server says that the JSON broke.
function showFault(editor) {
  const fault = document.querySelector("[role=alert]")?.textContent.match(/line (\d+), column (\d+)/);
  if (!fault) return;
  const above = editor.value.split("\n").slice(0, fault[1] - 1);
  const at = above.reduce((sum, line) => sum + line.length + 1, fault[2] - 1);
  editor.setSelectionRange(at, at + 1);
  editor.focus({ preventScroll: true });
  editor.scrollTop = (above.length - 5) * parseFloat(getComputedStyle(editor).lineHeight);
}
