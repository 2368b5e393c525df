// The bar above the canvas: the name, whether all is saved, and what can be done with the draft.
import { morph } from "../js/morph.js";

const WORDS = { saved: "Saved", saving: "Saving…", unsaved: "Not saved" };
const parse = (innerHTML) => Object.assign(document.createElement("template"), { innerHTML }).content;

export function enableHeader({ session, panel, isEditable }) {
  const status = document.querySelector("#status");
  session.addEventListener("state", ({ detail: { state } }) => {
    document.querySelector("#workflow-name").textContent = state.name;
    document.title = `${state.name} · Automate`;
    morph(status, parse(state.status));
    morph(document.querySelector("#needs"), parse(state.needs));
    htmx.process(status);
  });
  if (!isEditable) return;

  const saving = document.querySelector("#saving");
  const showSaving = () => {
    const { isTyping, isRefused } = panel.fields;
    const state = session.outbox.state !== "saved" ? session.outbox.state : isTyping ? "saving" : isRefused ? "unsaved" : "saved";
    saving.dataset.state = state;
    saving.classList.toggle("is-stuck", session.outbox.state === "unsaved");
    saving.querySelector("[role=status] span").textContent = WORDS[state];
  };
  session.outbox.addEventListener("change", showSaving);
  panel.fields.addEventListener("change", showSaving);
  session.history.addEventListener("change", () => {
    document.querySelector("[data-command=undo]").disabled = !session.history.done.length;
    document.querySelector("[data-command=redo]").disabled = !session.history.undone.length;
  });
}
