// What a repository's pages do in the browser. Each can be read, and its forms sent, without this.

import { followChanges } from "./hosted-diff.js";
import { followProposal } from "./hosted-proposal.js";

const changes = document.getElementById("changes");
if (changes) followChanges(changes);
const toolbar = document.querySelector(".toolbar");
if (toolbar) followProposal(toolbar);

// A line's number is a link to it.
document.addEventListener("click", ({ target }) => {
  if (target.matches(".source tr[id] > .num")) location.replace(`#${target.parentElement.id}`);
});

// Puts the caret where the server says that the JSON broke.
const editor = document.querySelector("[data-editor]");
const fault = document.querySelector("[role=alert]")?.textContent.match(/line (\d+), column (\d+)/);
if (editor && fault) {
  const above = editor.value.split("\n").slice(0, fault[1] - 1);
  const at = above.reduce((sum, line) => sum + line.length + 1, fault[2] - 1);
  editor.setSelectionRange(at, at + 1);
  editor.focus({ preventScroll: true });
  editor.scrollTop = (above.length - 5) * parseFloat(getComputedStyle(editor).lineHeight);
}
