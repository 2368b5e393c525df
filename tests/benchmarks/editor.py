"""Opening, dragging and editing a large workflow in Chromium."""

import shutil
import statistics

from playwright.sync_api import sync_playwright

from tests.support.browser import QUIET_CHROMIUM, sign_in
from tests.support.editor_page import EditorPage, middle
from tests.support.site import Site
from tests.support.workflows import filter_step, post, transform, workflow

SIZES = (200, 300)
OPENINGS = 5
EDITS = 15
DRAG_MOVES = 90

FIRST_PAINT = """async () => {
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.getEntriesByName("editor-shown")[0].startTime;
}"""
COUNT_FRAMES = """window.frames_at = [];
(function count(at) { at && frames_at.push(at); window.counting = requestAnimationFrame(count); })()"""
FRAME_RATE = "cancelAnimationFrame(counting), (frames_at.length - 1) * 1000 / (frames_at.at(-1) - frames_at[0])"
ROUND_TRIPS = (
    "performance.getEntriesByType('resource').filter((r) => r.name.endsWith('/edits/')).map((r) => r.duration)"
)


def steps(count):
    """Four branches of transforms, filters and calls, each reading the step before it."""
    for number in range(count):
        key, after = f"s{number}", [f"s{number - 4}"] if number >= 4 else []
        value = f"{{{{ steps.{after[0]} }}}}" if after else "{{ trigger.id }}"
        yield [
            transform(key, {"value": value, "n": number}, after),
            filter_step(key, value, "not_equals", number, after),
            post(key, f"https://example.com/{number}", {"value": value}, after),
        ][number % 3]


def frames_a_second(editor):
    page, (x, y) = editor.page, middle(editor.title("s5"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(COUNT_FRAMES)
    for move in range(DRAG_MOVES):
        page.mouse.move(x + 16 * abs(move % 20 - 10), y + 2 * move)
    rate = page.evaluate(FRAME_RATE)
    page.mouse.up()
    editor.saved()
    return round(rate)


def measure(folder):
    with Site(folder) as site, sync_playwright() as playwright:
        site.add_user("owner")
        site.serve()
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM).new_context(
            base_url=site.url, viewport={"width": 1440, "height": 900}
        )
        cookies = sign_in(site, "owner").cookies.items()
        context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in cookies])
        for size in SIZES:
            site.api("PUT", f"/workflows/large-{size}", workflow(*steps(size)))
            editor = EditorPage(page := context.new_page(), site, f"large-{size}")
            openings = [editor.open().page.evaluate(FIRST_PAINT) for _ in range(OPENINGS)]
            for edit in range(EDITS):
                x, y = middle(editor.title("s5"))
                editor.drag((x, y), (x + (-32, 32)[edit % 2], y))
                editor.saved()
            figures = {
                "steps": size,
                "first_open_ms": round(openings[0]),
                "open_ms": round(statistics.median(openings)),
                "edit_ms": round(statistics.median(page.evaluate(ROUND_TRIPS))),
                "drag_one_fps": frames_a_second(editor),
            }
            editor.press("Control+a")
            yield figures | {"drag_all_fps": frames_a_second(editor)}
            page.close()
