// While a live list is in use, its rows keep their places. automate/web/live/__init__.py says how to mark one.
import { isOnScreen } from "./steady.js";

const GRACE_MS = 1500;
const MOST_ROWS = 100;
const OFFER_GAP = 4;
const OFFER_TOP = 60;
const hasNoPointer = matchMedia("(hover: none)");
const leftAt = new WeakMap();
const offers = new Map();

const rowsOf = (list) => [...list.querySelectorAll("[data-row]")];

/** Rearrange `wanted`, the region's new content, to suit the lists in use. Tells whether there were any. */
export function holdLists(region, wanted, showAll) {
  const held = listsInUse(region).filter((list) => wanted.getElementById(list.id));
  for (const list of offers.keys()) if (region.contains(list) && !held.includes(list)) withdrawOffer(list);
  for (const list of held) offer(list, hold(list, wanted.getElementById(list.id)), showAll);
  return held.length > 0;
}

export function listsInUse(region) {
  return [...region.querySelectorAll("[data-list]:has([data-row])")].filter(isInUse);
}

function isInUse(list) {
  const selection = getSelection();
  return (
    list.matches(":hover, :has(:focus-visible)") ||
    offers.get(list)?.matches(":hover") ||
    performance.now() - leftAt.get(list) < GRACE_MS ||
    (!selection.isCollapsed && list.contains(selection.anchorNode)) ||
    // A finger gives no warning of where it will land.
    (isOnScreen(list) && (hasNoPointer.matches || list.getBoundingClientRect().top < 0))
  );
}

/** Gives the rows that have to wait. */
function hold(list, wanted) {
  const rows = rowsOf(list);
  const fresh = new Map(rowsOf(wanted).map((row) => [row.id, row]));
  const fits = fresh.size > 0 && list.querySelector("thead")?.textContent === wanted.querySelector("thead")?.textContent;
  const kept = rows.map((row) => {
    const newer = fresh.get(row.id);
    if (!fresh.delete(row.id)) markGone(row);
    const next = (fits && newer) || row.cloneNode(true);
    if (!row.matches("details")) next.style.minHeight = `${row.getBoundingClientRect().height}px`;
    return next;
  });
  const waiting = [...fresh.values()];
  if (fits && "append" in list.dataset) kept.push(...waiting.splice(0, MOST_ROWS - kept.length));

  const frame = fits ? wanted : list.cloneNode(true);
  if (!fits) wanted.replaceWith(frame);
  const [slots, marker] = [rowsOf(frame), new Comment()];
  slots[0].before(marker);
  for (const slot of slots) slot.remove();
  marker.replaceWith(...kept);
  return waiting;
}

function markGone(row) {
  if ("gone" in row.dataset) return;
  row.dataset.gone = "";
  for (const control of row.querySelectorAll("button, input")) control.disabled = true;
  setTimeout(() => row.dispatchEvent(new CustomEvent("live:gone")));
}

function offer(list, waiting, showAll) {
  if (!waiting.length) return withdrawOffer(list);
  if (!offers.has(list)) offers.set(list, document.body.appendChild(document.createElement("button")));
  const [one, many = `${one}s`] = list.dataset.list.split(",");
  Object.assign(offers.get(list), {
    type: "button",
    className: "button button-primary button-small fresh-rows",
    textContent: `Show ${waiting.length} new ${waiting.length === 1 ? one : many}`,
    onclick() {
      for (const each of offers.keys()) withdrawOffer(each);
      showAll();
      if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
    },
  });
  placeOffers();
}

function withdrawOffer(list) {
  offers.get(list)?.remove();
  offers.delete(list);
}

function placeOffers() {
  for (const [list, { style }] of offers) {
    const { left, width, top } = list.getBoundingClientRect();
    if (!list.isConnected) withdrawOffer(list);
    Object.assign(style, { left: `${left + width / 2}px`, top: `${Math.max(top + OFFER_GAP, OFFER_TOP)}px` });
  }
}

addEventListener("scroll", placeOffers, true);
addEventListener("pointerout", ({ target }) => {
  const list = target.closest("[data-list]");
  if (list) leftAt.set(list, performance.now());
});
