"""Run the manual's code, and bring its printed output and its pictures up to date.

python -m docs.pages

A page's `python` blocks run top to bottom in an empty folder. A `text` block right after one holds
what it prints. A picture that the page shows from `images/` is a file that its code saves.
"""

import contextlib
import io
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
_BLOCK = re.compile(r"```python\n(?P<code>.*?)```\n(?P<output>\n```text\n.*?```\n)?", re.DOTALL)


def run(text: str, folder: Path) -> str:
    """The page, with each block's output as it is now."""
    namespace = {"__name__": "__main__"}

    def rerun(block: re.Match[str]) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block["code"], namespace)
        plt.close("all")
        output = f"\n```text\n{printed.getvalue()}```\n" if block["output"] else ""
        return f"```python\n{block['code']}```\n{output}"

    with contextlib.chdir(folder):
        return _BLOCK.sub(rerun, text)


def main() -> None:
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            text = run(page.read_text(encoding="utf-8"), Path(folder))
            page.write_text(text, encoding="utf-8")
            for picture in Path(folder).iterdir():
                if f"images/{picture.name})" in text:
                    shutil.copy(picture, DOCS / "images")


if __name__ == "__main__":
    main()
