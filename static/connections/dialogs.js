// A connection's form shows the fields of the chosen way to sign in, and says when a stored secret is needed again.

function arrange(form) {
  const way = form.elements.auth?.value;
  for (const part of form.querySelectorAll("[data-ways]")) part.hidden = !part.dataset.ways.split(" ").includes(way);
  const addresses = [...form.querySelectorAll("[data-address]:not([hidden]) :is(input, select, textarea)")];
  const hasMoved = addresses.some((box) => (box.options ? !box.selectedOptions[0].defaultSelected : box.value.trim() !== box.defaultValue.trim()));
  for (const secret of form.querySelectorAll("[data-stored]")) {
    secret.placeholder = hasMoved ? "The address has changed, so enter it again" : "Stored. Leave empty to keep it";
  }
}

function filter(list, words) {
  for (const entry of list.querySelectorAll("[data-findable]")) entry.hidden = !entry.textContent.toLowerCase().includes(words);
}

document.addEventListener("htmx:afterSwap", ({ target }) => target.querySelectorAll("[data-connection-form]").forEach(arrange));
document.addEventListener("input", ({ target }) => {
  if (target.closest("[data-connection-form]")) arrange(target.form);
  if (target.matches("[data-searchable] [type=search]")) filter(target.closest("[data-searchable]"), target.value.trim().toLowerCase());
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("[data-searchable] [type=search]")) return;
  event.preventDefault();
  event.target.closest("[data-searchable]").querySelector("[data-findable]:not([hidden])")?.click();
});
// What was typed into a secret does not linger in the page.
document.addEventListener("close", ({ target }) => target.querySelector("[data-connection-form]")?.reset(), true);
