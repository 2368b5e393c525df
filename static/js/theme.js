// The choice is a cookie, so the server sends each page already in its theme.
const YEAR_SECONDS = 365 * 24 * 60 * 60;

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest("[data-choose-theme]");
  if (!chosen) return;
  document.documentElement.dataset.theme = chosen.dataset.chooseTheme;
  document.cookie = `theme=${chosen.dataset.chooseTheme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
  for (const button of document.querySelectorAll("[data-choose-theme]")) {
    button.setAttribute("aria-pressed", button === chosen);
  }
});
