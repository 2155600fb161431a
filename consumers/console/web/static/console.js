// Keys, selection and notices. Every page works without this script.

const CHECK_MS = 10000;
const one = (selector) => document.querySelector(selector);
const boxes = [...document.querySelectorAll("#list tbody input[type=checkbox]")];

function showSelection() {
  const chosen = boxes.filter((box) => box.checked).length;
  one("#bulk").hidden = !chosen;
  one("#selected").textContent = `${chosen} selected`;
  Object.assign(one("#all"), {
    hidden: false,
    checked: chosen === boxes.length,
    indeterminate: chosen > 0 && chosen < boxes.length,
  });
}

function moveInQueue(step) {
  const rows = boxes.map((box) => box.closest("tr"));
  const at = rows.indexOf(document.activeElement.closest("tr"));
  rows[at < 0 ? 0 : at + step]?.querySelector(".what a").focus();
}

function onKey(event) {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  // Neither Caps Lock nor a key that is held down may give a verdict.
  if (/^[A-Z]$/.test(event.key) && (!event.shiftKey || event.repeat)) return;

  const target = [...document.querySelectorAll("[data-key]")]
    .find((node) => node.dataset.key === event.key && !node.closest("[hidden]"));
  if (target?.matches("input, textarea")) target.focus();
  else if (target) target.click();
  else if (event.key === "j" || event.key === "k") moveInQueue(event.key === "j" ? 1 : -1);
  else if (event.key === "x") event.target.closest("tbody tr")?.querySelector("input")?.click();
  else return;
  event.preventDefault();
}

const notices = one("#notices");
const received = () => Number(notices.firstElementChild.dataset.received);
const receivedAtFirst = received();

async function checkStatus() {
  const html = await fetch(notices.dataset.from, { signal: AbortSignal.timeout(CHECK_MS) })
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);
  one("#ended").hidden = html !== null;
  const fresh = new DOMParser().parseFromString(html ?? "", "text/html").body.firstElementChild;
  if (fresh && !fresh.isEqualNode(notices.firstElementChild)) notices.replaceChildren(fresh);
  if (one("#fresh")) one("#fresh").hidden = received() <= receivedAtFirst;
}

if (boxes.length) {
  one("#all").addEventListener("change", ({ target }) => {
    for (const box of boxes) box.checked = target.checked;
  });
  one("#queue").addEventListener("change", showSelection);
  addEventListener("pageshow", showSelection);
  showSelection();
}
addEventListener("keydown", onKey);
setInterval(checkStatus, CHECK_MS);
