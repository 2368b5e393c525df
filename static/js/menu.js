// Menus are native popovers. This puts one beside its button, and adds arrow keys.
const GAP = 6;

/** Keep an open menu on screen, below a box or else above it. For a point, give the same left and right. */
export function place(menu, { left, right, top, bottom }) {
  const { offsetWidth: width, offsetHeight: height } = menu;
  menu.style.left = `${Math.max(GAP, left + width + GAP > innerWidth ? right - width : left)}px`;
  menu.style.top = `${Math.max(GAP, bottom + height + 2 * GAP > innerHeight ? top - height - GAP : bottom + GAP)}px`;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[popovertarget]");
  const menu = button?.popoverTargetElement;
  if (menu?.matches(".menu")) requestAnimationFrame(() => place(menu, button.getBoundingClientRect()));
  target.closest(".menu-item")?.closest(".menu:popover-open")?.hidePopover();
});

addEventListener("resize", () => document.querySelector(".menu:popover-open")?.hidePopover());

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const items = step ? [...document.querySelectorAll(".menu:popover-open .menu-item:not(:disabled, [hidden])")] : [];
  if (!items.length || event.defaultPrevented) return;
  event.preventDefault();
  const current = items.indexOf(document.activeElement);
  items.at(current < 0 ? Math.min(step, 0) : (current + step) % items.length).focus();
});
