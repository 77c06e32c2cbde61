// What every page does: times, copy buttons and menus.

import { setServerTime, wordTimes } from "./times.js";

const { now, standsFor } = document.documentElement.dataset;
setServerTime(Number(now));
wordTimes();
setInterval(() => document.hidden || wordTimes(), 1000);

// This page answers a form, which a reload must not send again.
if (standsFor) history.replaceState(null, "", standsFor);

// On a phone these tables stack their cells, so each needs its column's name.
for (const cell of document.querySelectorAll(".stacks td:not(:first-child, .actions)")) {
  cell.dataset.label = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
}

async function copy(button) {
  const text = button.previousElementSibling;
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text.textContent);
  } else {
    // Without TLS there is no clipboard API.
    getSelection().selectAllChildren(text);
    document.execCommand("copy");
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});
