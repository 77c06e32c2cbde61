// What a repository's pages do in the browser. Each can be read, and its forms sent, without this.

import { followChanges } from "./hosted-diff.js";
import { followEditor } from "./hosted-policy.js";
import { followProposal } from "./hosted-proposal.js";

const changes = document.getElementById("changes");
if (changes) followChanges(changes);
const toolbar = document.querySelector(".toolbar");
if (toolbar) followProposal(toolbar);
const editor = document.querySelector("[data-editor]");
if (editor) followEditor(editor);

// A line's number is a link to it.
document.addEventListener("click", ({ target }) => {
  if (target.matches(".source tr[id] > .num")) location.replace(`#${target.parentElement.id}`);
});
