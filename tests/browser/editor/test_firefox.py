import pytest

from tests.support.firefox import CONTROL, Firefox
from tests.support.waiting import eventually
from tests.support.workflows import transform, workflow


@pytest.fixture
def firefox(tmp_path):
    browser = Firefox(tmp_path)
    try:
        browser.start()
        yield browser
    finally:
        browser.stop()


def test_firefox_copies_cuts_and_pastes_across_tabs_without_a_prompt(firefox, served, cookies_of):
    def keys(slug):
        return [step["key"] for step in served.api("GET", f"/workflows/{slug}")["steps"]]

    served.api("PUT", "/workflows/firefox-from", workflow(transform("a"), transform("b", "{{ steps.a }}", after=["a"])))
    served.api("PUT", "/workflows/firefox-to", workflow())
    firefox.open_tab(f"{served.url}/workflows/firefox-from/", cookies_of("owner"))
    firefox.click(".canvas-grid + * [data-command=settings]")
    eventually(lambda: firefox.evaluate("document.activeElement.closest('#panel') != null"))
    firefox.click("[data-command=close]")
    for key in "acv":
        firefox.press(CONTROL, key)
    eventually(lambda: firefox.evaluate("document.querySelector('[data-step=b_2].is-selected') != null"))
    firefox.press(CONTROL, "x")
    eventually(lambda: keys("firefox-from") == ["a", "b"])

    firefox.open_tab(f"{served.url}/workflows/firefox-to/")
    firefox.click(".canvas")
    firefox.press(CONTROL, "v")
    assert eventually(lambda: keys("firefox-to")) == ["a_2", "b_2"]
