"""Ways in which Windows and macOS differ, imitated. This cannot replace a run on those systems."""

import ntpath
import os
import shlex
import sqlite3
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import foldwise as fw
from foldwise.cli import main, source
from foldwise.cli.specs import Spec
from foldwise.cli.terms import FLAG_TERMS
from foldwise.data import messages
from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.writing import write_file
from foldwise.engine import clock
from foldwise.fitting.parallel import pool

RUN = "run data.csv --target y --repeats 1 --jobs 1 --study s"
MODELS = "from sklearn.linear_model import Ridge\nmine = Ridge()\n"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    frame = pd.DataFrame({"x": x, "y": x + noise})
    frame.to_csv("data.csv", index=False)
    return frame


def cli(line, status=0, **options):
    result = CliRunner(**options).invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize(
    ("file", "stored"),
    [
        (r"C:\work\data\a.csv", "../data/a.csv"),
        (r"c:\WORK\studies\a.csv", "a.csv"),
        (r"D:\data\a.csv", "D:/data/a.csv"),
        (r"\\server\share\a.csv", "//server/share/a.csv"),
    ],
)
def test_a_windows_path_is_stored_with_forward_slashes(monkeypatch, file, stored):
    monkeypatch.setattr(source, "os", SimpleNamespace(path=ntpath))
    folder = PureWindowsPath(r"C:\work\studies")
    assert source._stored_path(PureWindowsPath(file), folder) == stored
    assert PureWindowsPath(ntpath.normpath(folder / stored)) == PureWindowsPath(file)


@pytest.mark.parametrize("name", ["", "new="])
def test_a_spec_may_have_a_drive_letter(monkeypatch, name):
    monkeypatch.setattr(Path, "is_file", lambda _: True)
    spec = Spec.parse(name + r"C:\a=b\models.py:mine")
    assert str(spec.file) == r"C:\a=b\models.py"
    assert spec.name == (name[:-1] or spec.text)


def test_a_spec_typed_with_backslashes_can_be_given_again_with_slashes(table):
    Path("own").mkdir()
    for file in (r"own\models.py", "own/models.py"):
        Path(file).write_text(MODELS)
    cli(rf"{RUN} --model 'own\models.py:mine'")
    predict = r"predict s 'own\models.py:mine' data.csv --jobs 1"
    assert "own/models.py:mine" in cli(predict, 2).stderr
    assert len(cli(f"{predict} --model own/models.py:mine").stdout.splitlines()) == 61


def test_a_windows_folder_that_is_marked_read_only_takes_a_study(table, tmp_path, monkeypatch):
    real = Path.stat
    marked = SimpleNamespace(
        st_mode=stat.S_IFDIR | 0o555,
        st_file_attributes=stat.FILE_ATTRIBUTE_DIRECTORY | stat.FILE_ATTRIBUTE_READONLY,
    )
    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", lambda p, **how: marked if p == tmp_path else real(p, **how))
        fw.Study(table[["x"]], table["y"], path=tmp_path / "s").close()
    assert (tmp_path / "s").stat().st_size


@pytest.mark.parametrize("kept", [slice(0), slice(-10)], ids=["empty", "cut short"])
def test_a_refused_study_is_closed_so_that_windows_can_replace_it(table, monkeypatch, kept):
    fw.Study(table[["x"]], table["y"], path="s").close()
    Path("s").write_bytes(Path("s").read_bytes()[kept])
    opened, connect = [], sqlite3.connect

    def recording(*arguments, **options):
        opened.append(connect(*arguments, **options))
        return opened[-1]

    monkeypatch.setattr(sqlite3, "connect", recording)
    with pytest.raises(StoreError) as held:  # As a notebook holds the last traceback.
        fw.Study.open("s")
    assert held.traceback
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        opened[0].execute("SELECT 1")


def test_an_output_that_another_program_holds_stays_whole(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    (tmp_path / "out.csv").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(FoldwiseError, match="no other program has open"):
        write_file(tmp_path / "out.csv", b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_without_proc_a_job_can_be_shared_from_a_folder_that_is_not_ascii(tmp_path, monkeypatch):
    home, exists = tmp_path / "José", Path.exists
    home.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.setattr(Path, "exists", lambda path: "proc" not in path.parts and exists(path))
    with pool._shared_file() as path:
        assert path.is_file()
        assert path.is_relative_to(home)
    assert not list(home.iterdir())


def test_a_worker_exits_with_its_parent_although_getppid_never_changes(tmp_path):
    """Spawned by multiprocessing, it has a sentinel of its parent, as loky's has on Windows."""
    script = tmp_path / "parent.py"
    script.write_text("""
import multiprocessing, os, threading, time

def work(parent):
    from foldwise.fitting.parallel.pool import _exit_with
    os.getppid = lambda: parent
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    time.sleep(0.3)
    print("alive", flush=True)
    time.sleep(20)
    print("outlived its parent", flush=True)

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process(target=work, args=(os.getpid(),)).start()
""")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as parent:
        first = parent.stdout.readline()
        parent.kill()
        assert (first, parent.stdout.read()) == ("alive\n", "")


@pytest.mark.parametrize(
    ("platform", "column", "typed"),
    [
        ("win32", "price", "price"),
        ("win32", "owner's age", '"owner\'s age"'),
        ("win32", 'size in "', '"size in """'),
        ("darwin", "owner's age", shlex.quote("owner's age")),
    ],
)
def test_a_remedy_is_quoted_for_the_shell_of_the_system(monkeypatch, platform, column, typed):
    monkeypatch.setattr(messages, "sys", SimpleNamespace(platform=platform))
    remedy = messages.message("{leave_out}", column=column)
    assert messages.reword(remedy, FLAG_TERMS) == f"use --drop {typed}"


def test_click_does_not_expand_arguments_on_windows(table, monkeypatch):
    table.to_csv("data.csv", index=False, sep="~")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["foldwise", *f"{RUN} --model ridge --sep ~".split()])
    with pytest.raises(SystemExit) as stopped:
        main(prog_name="foldwise")
    assert stopped.value.code == 0


def test_a_legacy_code_page_escapes_text_and_leaves_csv_in_utf_8(table):
    table.rename(columns={"y": "цена"}).to_csv("data.csv", index=False)
    line = RUN.replace("--target y", "--target цена")
    cli(f"{line} --model é模=ridge --model constant")
    assert b"\xe9\\u6a21" in cli("leaderboard s", charset="cp1252").stdout_bytes
    predicted = cli("predict s é模 data.csv --jobs 1", charset="cp1252").stdout_bytes
    assert predicted.startswith("цена\n".encode())


def test_budgets_use_the_clock_that_is_fine_on_every_system():
    assert clock.monotonic is time.perf_counter
