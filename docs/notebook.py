"""Run the example notebook in an empty folder, and check that it writes its report.

python -m docs.notebook
"""

import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parent.parent / "examples" / "tutorial.ipynb"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        notebook = nbformat.read(NOTEBOOK, as_version=4)
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
        if "<h1" not in Path(folder, "report.html").read_text(encoding="utf-8"):
            raise SystemExit("The notebook's report has no recommendation.")


if __name__ == "__main__":
    main()
