// The run list's filters.
const form = document.querySelector(".run-filters");
const period = form.querySelector("select[name=since]");

for (const input of form.querySelectorAll("[data-time]:not([data-time=''])")) {
  const time = new Date(input.dataset.time);
  input.value = new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

form.addEventListener("change", ({ target }) => {
  if (target === period && period.value === "between") form.querySelector(".run-times").hidden = false;
  else if (target.matches("select")) form.requestSubmit();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = new URLSearchParams();
  for (const { name, type, value } of form.elements) {
    if (!name || !value || (name === "since" && value === "between")) continue;
    if (type !== "datetime-local") query.set(name, value);
    else if (period.value === "between") query.set(name, new Date(value).toISOString());
  }
  location.search = query;
});
