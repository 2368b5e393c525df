// toast("Deleted 3 steps", { action: { label: "Undo", run: undo } }). A view's Django messages become toasts too.
const SECONDS_SHOWN = 7;
const MOST_SHOWN = 4;
const region = document.querySelector(".toasts");

/** `tone` is success, info, warning or danger. Returns a function that dismisses it. */
export function toast(message, { tone = "success", action, sticky = false } = {}) {
  const element = document.querySelector("#toast").content.firstElementChild.cloneNode(true);
  const dismiss = () => element.remove();
  const icon = element.querySelector("use");
  const symbol = { success: "succeeded", info: "info" }[tone] ?? "alert";
  icon.setAttribute("href", icon.getAttribute("href").replace(/#.*/, `#${symbol}`));
  element.classList.add(`tone-${tone}`);
  element.querySelector("p").textContent = message;

  const [actionButton, closeButton] = element.querySelectorAll("button");
  closeButton.addEventListener("click", dismiss);
  if (action) {
    actionButton.textContent = action.label;
    actionButton.addEventListener("click", () => (dismiss(), action.run()));
  } else {
    actionButton.remove();
  }

  const dismissUnlessInUse = () =>
    element.matches(":hover, :focus-within") ? setTimeout(dismissUnlessInUse, 1000) : dismiss();
  if (sticky) element.dataset.sticky = "";
  else setTimeout(dismissUnlessInUse, SECONDS_SHOWN * 1000);

  region.append(element);
  [...region.querySelectorAll(".toast:not([data-sticky])")].slice(0, -MOST_SHOWN).forEach((old) => old.remove());
  return dismiss;
}

// From the server: trigger_client_event(response, "toast", {"message": ..., "tone": ...}).
document.addEventListener("toast", ({ detail }) => toast(detail.message, detail));
for (const { dataset } of document.querySelectorAll("[data-toast]")) toast(dataset.toast, dataset);
