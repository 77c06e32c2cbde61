// Fetches the parts of a page that the server renders later.

const PATIENCE_MS = 60_000;

export async function fetchPart(address, query) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.redirected) throw new Error("You have been signed out. Reload the page.");
  const template = document.createElement("template");
  template.innerHTML = await response.text();
  if (response.ok) return template.content;
  const refusal = template.content.querySelector("[role=alert]");
  throw new Error(refusal?.textContent ?? `The server answered ${response.status}.`);
}
