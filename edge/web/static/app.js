// What every page does: times, forms, secrets, copy buttons and menus.

import { setServerTime, wordTimes } from "./times.js";

// A sending that the person has stopped fires no event, so forms work again after this long.
const SENDING_MS = 10_000;

const { now, standsFor } = document.documentElement.dataset;
setServerTime(Number(now));
wordTimes();
setInterval(() => document.hidden || wordTimes(), 1000);

// This page answers a form, which a reload must not send again.
if (standsFor) history.replaceState(null, "", standsFor);

// A double click would do the thing twice, and show only the second answer.
const sending = (isOn) => document.body.classList.toggle("sending", isOn);
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.body.matches(".sending")) return event.preventDefault();
  sending(true);
  setTimeout(sending, SENDING_MS, false);
});

// Browsers keep even a no-store page in memory, for their Back button.
addEventListener("pagehide", () => {
  sending(false);
  for (const secret of document.querySelectorAll(".secret")) {
    Object.assign(secret, { className: "note", textContent: "The secret that was here is shown only once." });
  }
});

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

function closeOtherMenus({ target }) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => target.matches("[data-copy]") && copy(target));
document.addEventListener("click", closeOtherMenus);
// A menu that stayed open would cover what the Tab key reaches next.
document.addEventListener("keyup", (event) => event.key === "Tab" && closeOtherMenus(event));

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});
