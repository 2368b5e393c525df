// Forms that make one edit when they are applied (<form data-edit="name">), and requests that need the draft saved.
import { showRefusal } from "../js/requests.js";
import { toast } from "../js/toast.js";

export function enableDialogs({ session, panel }) {
  async function apply(form) {
    const since = Number(form.closest("[data-revision]")?.dataset.revision ?? session.revision);
    form.querySelector("[data-error]")?.replaceChildren();
    form.classList.remove("is-unapplied");
    try {
      await session.save(form.dataset.edit, Object.fromEntries(new FormData(form)), { since });
      form.closest("dialog")?.close();
    } catch (refusal) {
      showRefusal(refusal, form);
      form.querySelector("[data-error]")?.scrollIntoView({ block: "nearest" });
    }
  }

  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-edit]")) return;
    event.preventDefault();
    apply(event.target);
  });
  panel.element.addEventListener("input", ({ target }) => target.closest("form[data-edit]")?.classList.add("is-unapplied"));
  document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "dialog" && target.querySelectorAll("[data-at-once]").forEach(apply));

  // Running, testing and publishing act on the stored draft, so what was just typed goes first.
  document.addEventListener("htmx:confirm", async (event) => {
    event.preventDefault();
    if ((await session.settled()) && !(panel.fields.isRefused && panel.element.contains(event.target))) event.detail.issueRequest(false);
    else toast("Some edits are not saved yet, so this has to wait.", { tone: "warning" });
  });
  document.addEventListener("editor:tested", () => session.refresh());

  // A curl command pasted as the URL fills in the whole step.
  panel.element.addEventListener("paste", async (event) => {
    const command = event.clipboardData.getData("text/plain");
    if (!panel.element.querySelector("#import-curl") || event.target.id !== "input-url" || !/^\s*(\$ )?curl(\.exe)?\s/i.test(command)) return;
    event.preventDefault();
    htmx.ajax("POST", `${session.url}steps/${panel.card}/curl/`, { target: "#dialog", values: { command } });
  });
}
