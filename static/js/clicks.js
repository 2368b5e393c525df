// The second click of a double click changes nothing, and never lands on what the first one brought up:
// another row, a dialog, the backdrop that closes it, or another page.
const CONTROL = "a, button, summary, label, [type=checkbox], [type=radio], [hx-get], dialog";
let first, isStray;

const asksTheServer = (control) =>
  control.matches("button:is([hx-get], [hx-post])") || (control.form && control.type === "submit");

function swallowIfStray(event) {
  if (!isStray || event.detail < 2) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener(
  "mousedown",
  (event) => {
    const control = event.target.closest(CONTROL);
    if (event.detail < 2) first = control;
    isStray = control && (control !== first || asksTheServer(control));
    swallowIfStray(event);
  },
  true,
);
addEventListener("click", swallowIfStray, true);
