// A proposal's page: it keeps up with reviews and checks, and keeps an unsent review.

import { fetchPart } from "./hosted-parts.js";
import { morph } from "./morph.js";
import { wordTimes } from "./times.js";

const REFRESH_MS = 4000;
const scrolled = new WeakSet();

export function followProposal(toolbar) {
  showEnds();
  const draft = toolbar.querySelector("[data-draft]");
  if (draft) keepDraft(draft);
  if (toolbar.dataset.refresh) keepFresh(toolbar.dataset.refresh);
  toolbar.querySelector("[href='#commits']")?.addEventListener("click", () => {
    document.getElementById("commits").open = true;
  });
}

// A failure is usually at the end of a check's output.
function showEnds() {
  for (const output of document.querySelectorAll(".output")) {
    if (!scrolled.has(output)) output.scrollTop = output.scrollHeight;
    scrolled.add(output);
  }
}

function keepDraft(draft) {
  const key = `signalbox-draft/${draft.dataset.draft}`;
  const keep = () => sessionStorage.setItem(key, draft.value);
  // It is dropped only once it shows among the reviews, since sending can fail in many ways.
  const kept = sessionStorage.getItem(key) ?? "";
  const wasTaken = sessionStorage.getItem(`${key}/sent`) && document.querySelector("main > .note.good");
  draft.value ||= wasTaken ? "" : kept;
  sessionStorage.removeItem(`${key}/sent`);
  keep();
  draft.addEventListener("input", keep);
  draft.form.addEventListener("submit", () => sessionStorage.setItem(`${key}/sent`, "yes"));

  const menu = draft.closest("details");
  menu.addEventListener("toggle", () => menu.open && draft.focus({ preventScroll: true }));
  const changes = document.getElementById("changes");
  changes?.classList.add("quotable");
  changes?.addEventListener("click", (event) => {
    const number = event.target;
    if (!number.matches(".diff .num:not(:empty)")) return;
    event.stopPropagation(); // a click outside a menu would close it
    let code = number;
    while (!code.matches(".code")) code = code.nextElementSibling;
    const side = number.matches(".old") ? " (before)" : "";
    const place = `${number.closest(".file").dataset.path}:${number.textContent}${side}`;
    const above = draft.value.trim() && `${draft.value.trimEnd()}\n\n`;
    draft.value = `${above}${place}\n> ${code.textContent.trim().slice(0, 200)}\n`;
    keep();
    menu.open = true;
    draft.focus({ preventScroll: true });
    draft.scrollTop = draft.scrollHeight;
  });
}

async function keepFresh(address) {
  const stale = document.getElementById("stale");
  const isInUse = (part) =>
    part.matches(":has(:is(input, button):focus)") ||
    [...part.querySelectorAll("[name=reason]")].some((input) => input.value) ||
    (!getSelection().isCollapsed && part.contains(getSelection().anchorNode));

  while (!document.querySelector("[data-final]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const standing = document.getElementById("standing");
    const fresh = await fetchPart(address, { seq: standing.dataset.seq }).catch(({ message }) => {
      const text = `This page may be out of date. ${message}`;
      if (stale.textContent !== text) stale.textContent = text; // or it is read aloud each time
    });
    stale.hidden = Boolean(fresh);
    if (!fresh || (fresh.getElementById("standing") && isInUse(standing))) continue;
    wordTimes(fresh);
    for (const part of [...fresh.children]) morph(document.getElementById(part.id), part);
    showEnds();
  }
}
