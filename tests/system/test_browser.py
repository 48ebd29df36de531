"""The report in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "<img src=x onerror=alert(1)></pre></table><script>alert(1)</script>"
STORY = r"""
    from matplotlib.figure import Figure
    from rparity.story import Printed, Section

    def story(case):
        words = case.parameters["words"]
        figure = Figure()
        figure.subplots().plot(case.data.x)
        formulas = [r"\frac{a}{b}", rf"\text{{{words}}}"]
        yield Section(words, words, formulas, figure, words, case.data, words, [Printed(words, "1", 1, 1, words)])
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


def opened(browser, report, width=1100):
    """The page, having checked that it loads nothing, logs nothing and fits the window."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: events.append(message))
    page.on("request", lambda request: request.url.startswith(("data:", report.as_uri())) or events.append(request.url))
    page.goto(report.as_uri())
    assert events == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


@pytest.mark.parametrize("width", [1100, 375])
def test_users_text_stays_text_in_a_failing_report(browser, spread, width):
    spread.write(
        {
            "ref.R": (
                "run <- function(data, words) { warning(words); setNames(list(sd(data$x), words), c(words, 't')) }"
            ),
            "port.py": (
                "def run(data, words):\n    assert len(data) < 25, words\n    return {words: data.x.std(ddof=0), "
                "'t': words * 2}"
            ),
            "story.py": STORY,
            "pair.yaml": f"""
                {{name: "{HOSTILE}", description: "{HOSTILE}", reference: ref.R, port: port.py, story: story.py,
                  parameters: {{words: "{HOSTILE}"}},
                  datasets: [{{file: data.csv, name: "{HOSTILE}", show: true}}, {{simulate: sim.py, count: 11}}]}}
            """,
        }
    )
    spread.run("rparity check pair.yaml --out out", status=2)
    page = opened(browser, spread.folder / "out" / "report.html", width)
    assert page.locator("h1").inner_text() == "R and Python could not be fully compared"
    assert (page.locator("script").count(), page.locator("img").count(), page.locator("math").count()) == (0, 1, 2)
    assert page.locator("body").inner_text().count(HOSTILE) > 10


def test_a_report_of_10000_data_sets_is_small(browser, spread):
    spread.run("rparity check ref.R port.py --simulate sim.py --datasets 10000 --out out")
    report = spread.folder / "out" / "report.html"
    assert report.stat().st_size < 100_000
    assert opened(browser, report).locator("h1").inner_text() == "R and Python agree"


@pytest.mark.parametrize("width", [1100, 375])
def test_a_built_in_pairs_report_has_its_plots_and_printed_figures(browser, project, width):
    project.run("rparity check parental-remorse --dataset lecture --out out")
    page = opened(browser, project.folder / "out" / "report.html", width)
    assert page.locator("figure img").count() >= 1
    assert "0.029" in page.locator("table.printed").first.inner_text()
