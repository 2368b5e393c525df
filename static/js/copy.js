// <button data-copy="text">. With an empty value, it copies the <pre> beside it.
import { toast } from "./toast.js";

const CONFIRM_MS = 1500;

/** Call it while handling a click or a key. It works over plain HTTP too, where navigator.clipboard is absent. */
export function copyText(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("copy", fill, true);
  const copied = document.execCommand("copy");
  removeEventListener("copy", fill, true);
  return copied ? Promise.resolve() : navigator.clipboard.writeText(text);
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  try {
    await copyText(button.dataset.copy || button.parentElement.querySelector("pre").textContent);
  } catch {
    return void toast("The browser did not allow copying. Select the text instead.", { tone: "danger" });
  }
  // On the button itself, since an open dialog covers toasts.
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), CONFIRM_MS);
});
