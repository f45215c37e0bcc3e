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
_BLOCK = re.compile(r"```python\n(?P<code>.*?)```\n(?:\n```text\n(?P<output>.*?)```\n)?", re.DOTALL)


def outputs_of(text: str) -> list[str]:
    return [block["output"] for block in _BLOCK.finditer(text) if block["output"] is not None]


def run(text: str, folder: Path) -> str:
    """The page, with each block's output as it is now."""
    namespace = {"__name__": "__main__"}

    def rerun(block: re.Match[str]) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block["code"], namespace)
        plt.close("all")
        output = f"\n```text\n{printed.getvalue()}```\n" if block["output"] is not None else ""
        return f"```python\n{block['code']}```\n{output}"

    with contextlib.chdir(folder):
        return _BLOCK.sub(rerun, text)


def draw_results(readme: str) -> None:
    """The README's table of measurements, as one pair of bars for each row."""
    rows = [line.strip("| ").split(" | ") for line in readme.splitlines() if line.startswith("| ")]
    rows = [row for row in rows if len(row) == 4 and row[1][0].isdigit()]
    figure, panels = plt.subplots(-(-len(rows) // 2), 2, figsize=(9.5, 4.6), layout="constrained")
    for ax, (measure, ours, theirs, peer) in zip(panels.flat, rows, strict=True):
        values = [float(re.match(r"[\d.]+", each)[0]) for each in (theirs, ours)]
        bars = ax.barh([peer.replace("`", ""), "foldwise"], values, color=["#a9b1ba", "#0072b2"])
        ax.bar_label(bars, [theirs, ours], padding=3)
        ax.set(xlim=(0, 1.25 * max(values)), xticks=[])
        ax.set_title(measure, loc="left", fontsize=10)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    figure.savefig(DOCS / "images" / "results.png", dpi=90)


def main() -> None:
    draw_results(PAGES[0].read_text(encoding="utf-8"))
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            text = run(page.read_text(encoding="utf-8"), Path(folder))
            page.write_text(text, encoding="utf-8")
            for picture in Path(folder).iterdir():
                if f"images/{picture.name})" in text:
                    shutil.copy(picture, DOCS / "images")


if __name__ == "__main__":
    main()
