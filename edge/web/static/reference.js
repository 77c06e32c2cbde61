// Filters the reference, and opens the entry that a link points to.

const filter = document.querySelector("#filter");

function narrow() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const group of document.querySelectorAll(".entries")) {
    for (const entry of group.querySelectorAll("details")) {
      const text = entry.firstElementChild.textContent.toLowerCase();
      entry.hidden = !words.every((word) => text.includes(word));
    }
    group.hidden = !group.querySelector("details:not([hidden])");
  }
  document.querySelector("#nothing").hidden = !!document.querySelector(".entries:not([hidden])");
}

function reveal() {
  const entry = document.getElementById(location.hash.slice(1));
  if (!entry?.matches("details")) return;
  filter.value = "";
  narrow();
  entry.open = true;
  entry.scrollIntoView();
}

filter.addEventListener("input", narrow);
addEventListener("hashchange", reveal);
reveal();
