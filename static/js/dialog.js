// <button data-dialog="id"> opens a <dialog> of the page, and data-close closes the one it is in.
// A <dialog> that htmx swaps into #dialog opens by itself.
document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-dialog]");
  if (opener) document.getElementById(opener.dataset.dialog).showModal();
  target.closest("[data-close]")?.closest("dialog").close();
});

// On the press, so that selecting text and letting go outside does not close it.
document.addEventListener("mousedown", ({ target, clientX: x, clientY: y }) => {
  if (!target.matches("dialog.dialog")) return;
  const box = target.getBoundingClientRect();
  if (x < box.left || x > box.right || y < box.top || y > box.bottom) target.close();
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "dialog") target.querySelector("dialog")?.showModal();
});

// A response can send this event to close the dialog that asked for it.
document.addEventListener("dialog:close", ({ target }) => target.closest("dialog")?.close());
