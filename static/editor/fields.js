// Saves a panel's fields as they are typed in, and shows under each what is wrong with it.
import { toast } from "../js/toast.js";
import { enableEntries, readEntry, showChosen } from "./entries.js";
import { newToken } from "./outbox.js";

const PAUSE_MS = 300;
const CONFLICT = 409;

// For a field that is no longer on screen.
const sayNotSaved = ({ message }) => toast(`Not saved. ${message}`, { tone: "danger" });

export class Fields extends EventTarget {
  /** The step, and the revision at which its form was rendered. */
  step;
  since;
  #panel;
  #session;
  #typed = new Set();
  #refusals = new Map();
  #sending = 0;
  #pause;
  #gesture;

  constructor(panel, session) {
    super();
    this.#panel = panel;
    this.#session = session;
    enableEntries(panel);
    session.addEventListener("flush", () => this.flush());
    panel.addEventListener("focusin", () => (this.flush(), (this.#gesture = newToken())));
    panel.addEventListener("focusout", () => this.flush());
    panel.addEventListener("input", ({ target }) => this.#notice(target));
    panel.addEventListener("change", ({ target }) => target.id === "step-key" && this.#save([target.closest("[data-field]")]));
    panel.addEventListener("click", async ({ target }) => {
      if (!target.matches("[data-keep-mine]")) return;
      await session.refresh();
      this.#save([target.closest("[data-field]")], session.revision);
    });
  }

  get isTyping() {
    return this.#typed.size > 0;
  }

  get isRefused() {
    return this.#refusals.size > 0;
  }

  /** Whether the form holds anything that the draft does not. */
  get isAhead() {
    return this.isTyping || this.isRefused || this.#sending > 0;
  }

  reset(step, since) {
    this.flush();
    if (step !== this.step) for (const refusal of this.#refusals.values()) sayNotSaved(refusal);
    Object.assign(this, { step, since });
    this.#refusals.clear();
    this.#panel.querySelectorAll("[data-one-of]").forEach(showChosen);
    this.showProblems();
  }

  flush() {
    clearTimeout(this.#pause);
    const fields = [...this.#typed];
    this.#typed.clear();
    if (fields.length) this.#save(fields);
  }

  showProblems() {
    const all = this.#session.cards.get(this.step)?.notes ?? [];
    const notes = all.filter(([, , isWarning]) => !isWarning);
    const placed = new Set();
    for (const field of this.#panel.querySelectorAll("[data-field]")) {
      const name = field.dataset.field.replace(/^config\./, "");
      const own = notes.filter(([, path]) => path.split(".")[0] === name && !field.hidden);
      own.forEach((note) => placed.add(note));
      this.#showUnder(field, own.map(([message]) => message), this.#refusals.get(field));
      showWarnings(field, all.filter(([, path, isWarning]) => isWarning && path === name).map(([message]) => message));
    }
    const others = this.#panel.querySelector("[data-other-problems]");
    if (others) others.textContent = notes.filter((note) => !placed.has(note)).map(([message]) => message).join("\n");
    this.dispatchEvent(new Event("change"));
  }

  #notice(target) {
    if (target.type === "search") return;
    const oneOf = target.matches("[type=radio]") && target.closest("[data-one-of]");
    if (oneOf) showChosen(oneOf);
    const fields = oneOf ? oneOf.querySelectorAll("[data-field]") : [target.closest("[data-field]:not([data-field=key])")];
    for (const field of fields) if (field) this.#typed.add(field);
    clearTimeout(this.#pause);
    if (target.matches("textarea, input:not([type=checkbox], [type=radio])")) this.#pause = setTimeout(() => this.flush(), PAUSE_MS);
    else (this.#gesture = newToken()), this.flush();
    this.dispatchEvent(new Event("change"));
  }

  async #save(fields, since = this.since) {
    const read = (field) => [field.dataset.field, field.hidden ? null : readEntry(field.querySelector("[data-entry]"))];
    const { key, ...entered } = Object.fromEntries(fields.map(read));
    const { step } = this;
    const edit = key === undefined ? ["enter", { step, fields: entered }] : ["rename", { step, key }];
    this.#sending++;
    const refusal = await this.#session.save(...edit, { since, gesture: this.#gesture }).then(() => null, (error) => error);
    this.#sending--;
    for (const field of fields) {
      if (refusal && field.isConnected) this.#refusals.set(field, refusal);
      else this.#refusals.delete(field);
    }
    if (refusal && !fields[0].isConnected) sayNotSaved(refusal);
    this.showProblems();
    this.dispatchEvent(new CustomEvent("saved", { detail: { overwrote: since !== this.since && !refusal } }));
  }

  #showUnder(field, messages, refusal) {
    const text = (refusal ? [`Not saved. ${refusal.message}`] : messages).join("\n");
    const old = field.querySelector(":scope > .field-error");
    if ((old?.firstChild.textContent ?? "") === text) return;
    old?.remove();
    if (!text) return;
    const error = field.appendChild(Object.assign(document.createElement("p"), { className: "field-error", textContent: text }));
    if (refusal) error.setAttribute("role", "alert");
    if (refusal?.status === CONFLICT) error.append(document.querySelector("#conflict").content.cloneNode(true));
  }
}

function showWarnings(field, messages) {
  const [old, textContent] = [field.querySelector(":scope > .field-warning"), messages.join("\n")];
  if ((old?.textContent ?? "") === textContent) return;
  old?.remove();
  if (textContent) field.append(Object.assign(document.createElement("p"), { className: "field-warning", textContent }));
}
