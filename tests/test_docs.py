"""The manual's Python examples run, page by page, and its links lead somewhere."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return re.findall(r"^(?:coref|factorgraph) .*", "".join(blocks), re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for k, example in enumerate(examples(page), 1):
        exec(compile(example, f"{name(page)}, example {k}", "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_commands_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for program, *arguments in map(shlex.split, commands(page)):
        with pytest.raises(SystemExit, match=r"^0$"):
            importlib.import_module(f"{program}.cli").main(arguments)


@pytest.mark.parametrize("package", ["factorgraph", "coref", "topics", "treekernels"])
def test_the_reference_has_every_public_name(package):
    section = (
        (ROOT / "docs" / "reference.md")
        .read_text()
        .partition(f"## {package}")[2]
        .partition("\n## ")[0]
    )
    assert [
        name for name in importlib.import_module(package).__all__ if f"`{name}`" not in section
    ] == []
