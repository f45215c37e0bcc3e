import re

import pytest

import foldwise as fw
from docs import pages

TEXTS = {page: page.read_text(encoding="utf-8") for page in pages.PAGES}
OTHERS = [pages.DOCS.parent / name for name in ("CHANGELOG.md", "CONTRIBUTING.md")]
NUMBER = re.compile(r"[-+]?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?(?<!,)")
TIME = re.compile(r"\b[\d.]+ m?s\b")


def assert_same_output(shown, printed):
    """The same words, with numbers within 3% or two steps of their last digit. Times may differ."""
    shown, printed = (TIME.sub("", each) for each in (shown, printed))
    assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split()
    for expected, found in zip(NUMBER.findall(shown), NUMBER.findall(printed), strict=True):
        step = 10.0 ** -len(expected.partition(".")[2])
        expected, found = (float(each.replace(",", "")) for each in (expected, found))
        assert found == pytest.approx(expected, rel=0.03, abs=2 * step if step < 1 else 1), printed


@pytest.mark.parametrize("printed", ["R² 0.45: better", "R² 0.51: worse", "R² 0.51", ""])
def test_the_comparison_notices_other_output(printed):
    assert_same_output("R² 0.51: better, 3 ms", "R²  0.52: better, 1.2 s")
    with pytest.raises(AssertionError):
        assert_same_output("R² 0.51: better", printed)


@pytest.mark.parametrize(
    "page", [p for p in TEXTS if "```python" in TEXTS[p]], ids=lambda p: p.name
)
def test_each_page_prints_what_it_shows(page, tmp_path):
    outputs = map(pages.outputs_of, (TEXTS[page], pages.run(TEXTS[page], tmp_path)))
    for shown, printed in zip(*outputs, strict=True):
        assert shown.strip()
        assert_same_output(shown, printed)


@pytest.mark.parametrize("page", [*TEXTS, *OTHERS], ids=lambda p: p.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_index_lists_every_page_and_the_api_page_every_name():
    index = TEXTS[pages.DOCS / "index.md"]
    assert [page.name for page in pages.PAGES[1:] if f"({page.name})" not in index] == ["index.md"]
    listed = TEXTS[pages.DOCS / "api.md"]
    assert [name for name in fw.__all__ if f"::: foldwise.{name}" not in listed] == []
