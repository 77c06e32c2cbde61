// A diff: patches load as they come near, gaps unfold, and files are folded, filtered and ticked off.

import { fetchPart } from "./hosted-parts.js";

const LINE_PIXELS = 20;
const VIEWED = "signalbox-viewed";
const MOST_REMEMBERED = 5000;

export function followChanges(changes) {
  const { base, old, new: head, view } = changes.dataset;
  const files = [...changes.querySelectorAll(".file")];
  const links = [...changes.querySelectorAll(".index a")];
  const patchOf = (file) => file.querySelector(".patch");
  const waits = (file) => patchOf(file).dataset.state === "waiting";

  // Loading

  const near = new Set();
  let isLoading = false;
  let wantsAll = false;

  async function load(file, alone) {
    const query = { old, new: head, view, alone, start: file.dataset.path };
    try {
      for (const patch of [...(await fetchPart(`${base}/patches`, query)).children]) {
        const owner = document.getElementById(patch.dataset.for);
        if (!owner || !(owner === file || waits(owner))) continue;
        patch.hidden = patchOf(owner).hidden;
        patchOf(owner).replaceWith(patch);
      }
    } catch (error) {
      wantsAll = false;
      patchOf(file).querySelector("[data-load]").textContent = `${error.message} Try again`;
    }
    if (waits(file)) patchOf(file).dataset.state = "failed";
  }

  async function loadWanted() {
    if (isLoading) return;
    isLoading = true;
    const isWanted = (file) => waits(file) && (wantsAll || (near.has(file) && !patchOf(file).hidden));
    for (let file; (file = files.find(isWanted)); ) await load(file, false);
    isLoading = false;
    if (!files.some(waits)) changes.querySelector("[data-load-all]")?.remove();
  }

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) near[isIntersecting ? "add" : "delete"](target);
      loadWanted();
    },
    { rootMargin: "300px 0px 2000px" },
  );
  for (const file of files.filter(waits)) {
    // About its real height, so that few files are near at once and the page hardly shifts.
    const height = (Number(file.dataset.lines) + 7) * LINE_PIXELS;
    patchOf(file).style.minHeight = `${height}px`;
    file.style.containIntrinsicHeight = `auto ${height + 2 * LINE_PIXELS}px`;
    watcher.observe(file);
  }

  async function unfold(button) {
    const { path } = button.closest(".file").dataset;
    button.disabled = true;
    try {
      const rows = await fetchPart(`${base}/gap?${button.dataset.gap}`, { rev: head, path, view });
      const next = rows.querySelector("button");
      button.closest("tr").replaceWith(rows);
      next?.focus({ preventScroll: true });
    } catch (error) {
      button.textContent = error.message;
      button.disabled = false;
    }
  }

  // Folding, and what has been viewed. A tick is for one exact patch, so a new one clears it.

  const remembered = () => new Set(JSON.parse(localStorage.getItem(VIEWED) ?? "[]"));
  const tickOf = (file) => file.querySelector(".viewed input");

  function fold(file, isFolded) {
    patchOf(file).hidden = isFolded;
    file.querySelector(".fold-file").setAttribute("aria-expanded", !isFolded);
  }

  function showProgress() {
    const seen = files.map((file) => Boolean(tickOf(file)?.checked));
    links.forEach((link, index) => link.classList.toggle("seen", seen[index]));
    const count = seen.filter(Boolean).length;
    changes.querySelector("[data-progress]").textContent = count ? `${count} viewed` : "";
  }

  function tick(file, isViewed) {
    const digests = remembered();
    digests[isViewed ? "add" : "delete"](file.dataset.digest);
    localStorage.setItem(VIEWED, JSON.stringify([...digests].slice(-MOST_REMEMBERED)));
    fold(file, isViewed);
    file.scrollIntoView({ block: isViewed ? "nearest" : "start" });
    showProgress();
  }

  const digests = remembered();
  for (const file of files.filter((each) => digests.has(each.dataset.digest))) {
    tickOf(file).checked = true;
    fold(file, true);
  }
  showProgress();

  changes.addEventListener("click", (event) => {
    const { target } = event;
    const file = target.closest(".file");
    if (target.matches("[data-load]")) {
      event.preventDefault();
      load(file, true);
    } else if (target.matches("[data-gap]")) unfold(target);
    else if (target.matches(".fold-file")) fold(file, !patchOf(file).hidden);
    else if (target.matches(".viewed input")) tick(file, target.checked);
    else if (target.matches("[data-load-all]")) wantsAll = true;
    loadWanted();
  });

  changes.querySelector("[data-filter]")?.addEventListener("input", ({ target }) => {
    const sought = target.value.trim().toLowerCase();
    files.forEach((file, index) => {
      file.hidden = links[index].parentElement.hidden = !file.dataset.path.toLowerCase().includes(sought);
    });
  });
}
