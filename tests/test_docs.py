import inspect
import re

import pytest

import foldwise as fw
from docs import pages

TEXTS = {page: page.read_text(encoding="utf-8") for page in pages.PAGES}


@pytest.mark.parametrize(
    "page", [p for p in TEXTS if "```python" in TEXTS[p]], ids=lambda p: p.name
)
def test_each_page_runs_and_prints_where_it_shows_output(page, tmp_path):
    assert "```text\n```" not in pages.run(TEXTS[page], tmp_path)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page, text in TEXTS.items():
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme, *others = pages.PAGES
    assert [page.name for page in others if f"(docs/{page.name})" not in TEXTS[readme]] == []


def test_the_api_page_names_everything_public():
    text = TEXTS[pages.DOCS / "api.md"]
    methods = [name for name in vars(fw.Study) if not name.startswith("_")]
    names = [*fw.__all__, *methods, *inspect.signature(fw.Study).parameters]
    assert [name for name in names if not re.search(rf"`[^`]*\b{name}\b", text)] == []
