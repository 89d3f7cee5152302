import re
from pathlib import Path

import pytest

from engine import Result, registry
from engine.study import Study

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


# The year-end needs a server: see tests/app/test_manual.py.
WITH_PYTHON = [page for page in PAGES if examples(page, "python") and page.name != "year-end.md"]


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}

    for example in examples(page, "python"):
        exec(example, names)

    assert any(isinstance(value, Result | Study) for value in names.values()), "an example should reach a result"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("study", registry.MODULES)
def test_each_study_has_a_page_in_the_readme(study):
    assert f"docs/studies/{study}.md" in (ROOT / "README.md").read_text("utf-8")
