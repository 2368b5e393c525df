// Copy, cut and paste. The browser's own clipboard events ask for no permission and work over plain HTTP.
import { isTyping } from "../canvas/canvas.js";
import { copyText } from "../js/copy.js";
import { toast } from "../js/toast.js";

const OURS = /^\s*\{\s*"automate"\s*:\s*"steps"/;
const WITHHELD = " Credentials typed into a step are left out.";

export class Clipboard {
  #editor;
  #lastCopy = "";

  constructor(editor) {
    this.#editor = editor;
    for (const type of ["copy", "cut"]) {
      document.addEventListener(type, (event) => {
        const ids = editor.selection.or(editor.canvas.cardOf(document.activeElement)?.id);
        if (!ids.length || isTyping({ target: document.activeElement }) || String(getSelection())) return;
        event.preventDefault();
        event.clipboardData.setData("text/plain", this.#take(type, ids));
      });
    }
    document.addEventListener("paste", (event) => {
      if (isTyping({ target: document.activeElement })) return;
      event.preventDefault();
      this.paste(event.clipboardData.getData("text/plain"));
    });
    // Cards cannot be selected as text, so pressing one would leave an older selection standing in the way.
    editor.canvas.element.addEventListener("pointerdown", () => getSelection().removeAllRanges());
  }

  byButton(type, id) {
    copyText(this.#take(type, this.#editor.selection.or(id)));
  }

  duplicate(id) {
    const ids = this.#editor.selection.or(id);
    if (ids.length) this.paste(this.#textOf(ids));
  }

  /** A menu item cannot read the clipboard, so it pastes what was last copied here. */
  async paste(text = this.#lastCopy) {
    const { session, canvas, selection } = this.#editor;
    // Foreign text may be a password, so it never leaves the page.
    if (!OURS.test(text)) return void toast("The clipboard holds no steps. Copy some on a canvas first.", { tone: "warning" });
    const pasted = await session.edit("paste", { text });
    if (!pasted) return;
    selection.set(pasted.steps);
    canvas.reveal(pasted.steps);
    canvas.cards.get(pasted.steps[0])?.element.focus();
  }

  #take(type, ids) {
    const { session, selection } = this.#editor;
    const note = ids.some((id) => session.cards.get(id).withheld) ? WITHHELD : "";
    const count = `${ids.length} ${ids.length === 1 ? "step" : "steps"}.${note}`;
    this.#lastCopy = this.#textOf(ids);
    if (type === "cut") {
      session.edit("remove", { steps: ids }, { message: `Cut ${count}` });
      selection.leave();
    } else {
      selection.markCopied(ids);
      const run = () => (copyText((this.#lastCopy = " ")), selection.isOn && selection.markCopied([]));
      toast(`Copied ${count}`, { action: { label: "Undo", run } });
    }
    return this.#lastCopy;
  }

  /** Joined as text, since parsing would round large numbers. */
  #textOf(ids) {
    const { session, canvas } = this.#editor;
    const steps = ids.map((id) => {
      const { x, y } = canvas.cards.get(id);
      return `${session.cards.get(id).clip.slice(0, -1)},"at":[${x},${y}]}`;
    });
    return `{"automate":"steps","workflow":"${session.slug}","steps":[\n${steps.join(",\n")}\n]}`;
  }
}
