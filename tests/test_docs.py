import re
from pathlib import Path

import pytest

from engine import registry

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_python_examples_run(capsys):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/interfaces.md").read_text("utf-8"), re.S):
        exec(example, names)

    assert "1-in-200" in capsys.readouterr().out
    assert names["by_region"].tables["summary"].height == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("study", registry.MODULES)
def test_each_study_has_a_page_in_the_readme(study):
    assert f"docs/studies/{study}.md" in (ROOT / "README.md").read_text("utf-8")
