// Conveniences of the admin site. Every page works without them.

const sections = document.querySelector(".sections");
const current = sections?.querySelector("[aria-current]");
if (current) {
  sections.scrollLeft = current.offsetLeft - (sections.clientWidth - current.clientWidth) / 2;
}

for (const output of document.querySelectorAll("pre.output")) {
  output.scrollTop = output.scrollHeight;
}

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    menu.open = menu.contains(event.target);
  }
});

// Django's own script for this needs a counter, which django-rq's lists lack.
if (!document.querySelector(".action-counter")) {
  document.querySelector("#action-toggle")?.addEventListener("change", ({ target }) => {
    for (const box of document.querySelectorAll(".action-select")) box.checked = target.checked;
  });
}

// A page that refreshes itself has nothing to show from the sign-in page.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!new URL(detail.xhr.responseURL).pathname.startsWith("/admin/")) {
    detail.shouldSwap = false;
    location.reload();
  }
});

// Refuse a file that is too large before minutes are spent on sending it.
document.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.mostBytes);
  if (most) {
    const tooLarge = target.files[0]?.size > most;
    target.setCustomValidity(tooLarge ? `This file is past the limit of ${most / 1e9} GB.` : "");
    target.reportValidity();
  }
});

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) {
    const label = submitter.textContent;
    Object.assign(submitter, { disabled: true, textContent: submitter.dataset.busy });
    // The back button brings the page back as it was left.
    addEventListener("pagehide", () => Object.assign(submitter, { disabled: false, textContent: label }));
  }
});
