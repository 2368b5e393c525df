// The whole workflow in small. It shows while the view moves, and a press on it goes there.
import { CARD, boxAround, boxBetween, encloses } from "./geometry.js";
import { followDrag } from "./gesture.js";

const LINGER_MS = 1000;
const MARGIN = 80;

export class Minimap {
  #element;
  #viewport;
  #box;
  #fading;
  #isHeld = false;

  constructor(element, viewport) {
    this.#element = element;
    this.#viewport = viewport;
    viewport.addEventListener("change", () => this.#box && this.#showView());
    element.addEventListener("pointerdown", (press) => {
      const release = () => (this.#isHeld = false);
      const move = ({ clientX, clientY }) => {
        this.#isHeld = true;
        viewport.centre(new DOMPoint(clientX, clientY).matrixTransform(element.getScreenCTM().inverse()));
      };
      move(press);
      followDrag(press, { move, cancel: release });
      addEventListener("pointerup", release, { once: true });
    });
  }

  draw(cards) {
    this.#box = boxAround(cards);
    const outline = ({ x, y, width }) => `M${x} ${y}h${width}v${CARD.height}h${-width}z`;
    this.#element.querySelector("path").setAttribute("d", cards.map(outline).join(""));
  }

  #showView() {
    const view = this.#viewport.visible;
    const frame = { x: view.left, y: view.top, width: view.right - view.left, height: view.bottom - view.top };
    for (const name in frame) this.#element.querySelector("rect").setAttribute(name, frame[name]);
    // A map that rescaled under the pointer would run away from it.
    if (!this.#isHeld) {
      const corners = [view, this.#box].flatMap((box) => [
        { x: box.left, y: box.top },
        { x: box.right, y: box.bottom },
      ]);
      const { left, top, right, bottom } = boxBetween(...corners);
      this.#element.setAttribute(
        "viewBox",
        [left - MARGIN, top - MARGIN, right - left + 2 * MARGIN, bottom - top + 2 * MARGIN].join(" "),
      );
    }
    this.#element.classList.toggle("is-shown", !encloses(view, this.#box));
    clearTimeout(this.#fading);
    this.#fading = setTimeout(() => this.#element.classList.remove("is-shown"), LINGER_MS);
  }
}
