"""The report in a real browser."""

import shutil
from contextlib import suppress

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw

SCRIPT = "<script>console.error('ran')</script>"
NAMES = [SCRIPT, "<script>", '"><img src=x> $a^$ & 模型', "unbroken" * 12]
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """One with every section, and markup wherever a user can put words."""
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 2))
    y = np.where(X[:, 0] + random.normal(size=150) > 0, "<b>yes</b>", SCRIPT)
    study = fw.Study(X, y, repeats=1, n_jobs=1)
    for name, strength in zip(NAMES, [1, 0.1, 0.03, 0.01], strict=True):
        study.add(name, LogisticRegression(C=strength))
    with suppress(fw.FoldwiseError):
        study.add("<i>broken</i>", DecisionTreeClassifier(criterion=SCRIPT))
    study.holdout.look(study.sweep(SCRIPT, solver=["liblinear", SCRIPT]))
    study.holdout.record(SCRIPT, -0.5)
    return study.report(tmp_path_factory.mktemp("report") / "report.html")


@pytest.mark.parametrize("width", [390, 1200])
def test_the_page_is_quiet_offline_and_fits_the_screen(browser, report, width):
    page, errors, requests = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    cells = page.locator("#leaderboard tbody th").all_inner_texts()
    assert set(NAMES) <= {cell.partition("\n")[0] for cell in cells}
    assert page.locator("script, b, i").count() == 0
    assert page.locator("section").count() == page.locator("nav a").count() == 7
    images = page.evaluate("[...document.images].map(each => [each.naturalWidth, each.width])")
    assert len(images) == 11
    assert all(0 < 0.8 * natural <= shown for natural, shown in images)
