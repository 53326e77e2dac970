"use strict";

// reveal unfolds what a link leads to, and scrolls there. Other scripts that hide things listen for its event.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (let element = target; element; element = element.parentElement) {
    if (element instanceof HTMLDetailsElement) element.open = true;
  }
  target.dispatchEvent(new Event("reveal", { bubbles: true }));
  target.scrollIntoView();
}

// A click on a link to where the page already is changes no hash.
document.addEventListener("click", event => reveal(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
