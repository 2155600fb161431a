const EVERY_MS = 3000, PATIENCE_MS = 15000;

async function update() {
  const fresh = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.text())
    .then((html) => new DOMParser().parseFromString(html, "text/html"))
    .catch(() => null);
  const main = fresh?.querySelector("main");
  document.getElementById("ended").hidden = Boolean(main);
  document.title = main ? fresh.title : "Not answering · stream-gmm status";
  // Replacing the page would clear what a reader has selected in order to copy it.
  if (main && !document.getElementById("pause").checked && getSelection().isCollapsed) {
    document.querySelector("main").replaceWith(main);
  }
  setTimeout(update, EVERY_MS);
}
setTimeout(update, EVERY_MS);
