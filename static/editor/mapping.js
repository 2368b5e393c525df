// Picking data for the field in focus, and the resolved value under each expression.
import { request } from "../js/requests.js";
import { announceInput } from "./entries.js";
import { insertion } from "./expressions.js";

const PAUSE_MS = 200;

export function enableMapping(editor) {
  enablePreviews(editor);
  enableDataPicker(editor);
}

function enablePreviews({ session, panel }) {
  let pause;
  let latest = 0;
  async function preview() {
    const boxes = [...panel.element.querySelectorAll("[data-expression]")];
    const live = boxes.filter(({ value }) => /\{[{%]/.test(value));
    const body = new URLSearchParams();
    for (const box of live) {
      const { field } = box.closest("[data-field]").dataset;
      // Only JSON text is escaped as JSON; a row of a structure is not.
      body.append("field", box.dataset.entry === "value" ? field.replace("config.", "") : field);
      body.append("text", box.value);
    }
    const asked = ++latest;
    const url = `${session.url}steps/${panel.card}/preview/`;
    const answer = live.length ? await request(url, { method: "POST", body }).then((response) => response.json(), () => null) : null;
    if (asked === latest) for (const box of boxes) showPreview(box, answer?.previews[live.indexOf(box)]);
  }
  const soon = () => (clearTimeout(pause), (pause = setTimeout(preview, PAUSE_MS)));
  panel.element.addEventListener("input", soon);
  panel.element.addEventListener("htmx:afterSettle", soon);
  panel.element.addEventListener("panel:shown", preview);
}

function showPreview(box, preview) {
  box.nextElementSibling?.remove();
  box.classList.toggle("has-expression", Boolean(preview));
  if (!preview) return;
  const output = Object.assign(document.createElement("output"), { className: `preview tone-${preview.tone}`, textContent: preview.text });
  if (preview.kind) output.dataset.kind = preview.kind;
  box.after(output);
}

function enableDataPicker({ session, panel }) {
  const picker = document.querySelector("#data-picker");
  const search = picker.querySelector("input");
  const sources = picker.querySelector(".data-sources");
  let box, loading;
  let latest = 0;

  async function load() {
    const asked = ++latest;
    await session.outbox.settled();
    const url = `${session.url}steps/${panel.card}/data/?q=${encodeURIComponent(search.value)}`;
    const html = picker.hidden ? null : await request(url).then((response) => response.text(), () => null);
    if (html !== null && asked === latest) sources.innerHTML = html;
  }
  function hide() {
    picker.hidden = true;
    search.value = "";
    sources.replaceChildren();
  }
  function insert(datum) {
    const { start, end, text } = insertion(box.value, box.selectionStart, box.selectionEnd, datum.dataset.reference);
    box.focus();
    box.setRangeText(text, start, end, "end");
    announceInput(box);
  }

  document.addEventListener("focusin", ({ target }) => {
    if (picker.contains(target)) return;
    if (!target.matches("#panel [data-expression]")) return hide();
    box = target;
    if (picker.hidden) (picker.hidden = false), (loading = load());
  });
  for (const type of ["panel:shown", "panel:closed"]) panel.element.addEventListener(type, hide);
  search.addEventListener("input", () => (loading = load()));
  // The field keeps its focus and its caret while data is clicked.
  sources.addEventListener("mousedown", (event) => event.preventDefault());
  sources.addEventListener("click", ({ target }) => target.closest(".datum") && insert(target.closest(".datum")));
  panel.element.addEventListener("keydown", (event) => {
    if (event.key === " " && event.ctrlKey && event.target === box) (event.preventDefault(), search.focus());
  });
  picker.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Escape" && !(event.key === "Enter" && event.target === search)) return;
    event.preventDefault();
    if (event.key === "Escape") return box.focus();
    await loading;
    const data = [...sources.querySelectorAll("[open] .datum")];
    if (step) (data[data.indexOf(event.target) + step] ?? search).focus();
    else if (data.length) insert(data.find((datum) => !datum.matches(".is-container")) ?? data[0]);
  });
}
