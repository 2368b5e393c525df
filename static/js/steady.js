// When a live region changes, what the pointer or the keyboard is on keeps its place on the screen.
const AIM = "a, button, input, summary, [data-row]";
const SETTLE_MS = 600;
const paddings = new WeakMap();
let pointer, arrived;

/** Call before changing a region, and call the result afterwards. That tells whether room had to be added. */
export function steady(region) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const focusedRow = focused?.closest("[data-row]");
  const hovered = [...region.querySelectorAll(`:is(${AIM}):hover`)].reverse();
  const aims = hovered.length ? hovered : [focused].filter((each) => each?.matches(":focus-visible") && isOnScreen(each));
  const tops = new Map(aims.map((aim) => [aim, aim.getBoundingClientRect().top]));
  const button = buttonAtPointer();

  return () => {
    if (focusedRow?.isConnected && (document.activeElement === document.body || focused.disabled)) {
      focusedRow.tabIndex = -1;
      focusedRow.focus({ preventScroll: true });
    }
    paddings.get(region)?.cancel();
    const aim = aims.find((each) => each.isConnected);
    paddings.set(region, aim && moveBack(region, aim, tops.get(aim)));
    if (buttonAtPointer() !== button) settle(buttonAtPointer());
    arrived?.setAttribute("aria-disabled", "true");
    return Boolean(paddings.get(region));
  };
}

export function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** By scrolling, and by padding where there is no further to scroll. */
function moveBack(region, aim, top) {
  const block = [...region.children].find((child) => child.contains(aim));
  const drift = () => Math.round(aim.getBoundingClientRect().top - top);
  const scrollBack = () => scrollerOf(block).scrollBy({ top: drift(), behavior: "instant" });
  if (drift()) scrollBack();
  if (!drift()) return null;
  const room = drift() < 0 ? { paddingTop: `${-drift()}px` } : { paddingBottom: `${innerHeight}px` };
  // As an animation, since the next update would remove a style.
  const padding = block.animate([room, room], { fill: "forwards", composite: "add" });
  scrollBack();
  return padding;
}

function scrollerOf(element) {
  if (!element) return document.scrollingElement;
  return getComputedStyle(element).overflowY === "auto" ? element : scrollerOf(element.parentElement);
}

function buttonAtPointer() {
  return pointer && document.elementFromPoint(...pointer)?.closest("[data-live] button:is([hx-get], [hx-post])");
}

/** A button that has just taken another's place was not aimed at, so it waits a moment. */
function settle(button) {
  if (!button) return;
  arrived = button;
  setTimeout(() => {
    button.removeAttribute("aria-disabled");
    if (arrived === button) arrived = null;
  }, SETTLE_MS);
}

addEventListener("pointermove", ({ clientX, clientY }) => (pointer = [clientX, clientY]));
