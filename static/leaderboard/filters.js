// What htmx needs to change a filter in place as well as a link would.

document.addEventListener("htmx:configRequest", ({ detail }) => {
  for (const [name, value] of [...detail.formData]) if (!value) detail.formData.delete(name);
});

// htmx would leave the old results under the new filter. Opening the address shows what went wrong.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail }) => {
    if (!detail.requestConfig.elt.closest("[role=status]")) location.assign(detail.pathInfo.finalRequestPath);
  });
}
