"""The manual's snippets and the examples run, its links lead somewhere, and its reference is current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs" / "recipes.md"  # its models are large, so test_recipes.py runs it on small ones
EXAMPLES = sorted((ROOT / "examples" / "papers").glob("[!_]*.py"))


def run(arguments, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg", "PYTHONUTF8": "1"}
    # What a page installs goes to its own folder. pip reads "0" as "no build isolation".
    site = str(folder / "site")
    environment |= {"PIP_TARGET": site, "PYTHONPATH": site, "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-3000:]


def blocks(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page != RECIPES], ids=lambda page: page.name
)
def test_a_pages_snippets_run_in_order(page, tmp_path):
    lines = []
    for language, code in blocks(page):
        for library in re.findall(r"^(?:import|from) (torch|timm|transformers)\b", code, re.MULTILINE):
            pytest.importorskip(library)
        if language == "sh" and not shutil.which("bash"):
            pytest.skip("bash is not installed")
        shell = f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        lines.append(code if language == "python" else shell)
    (tmp_path / "page.py").write_text("\n".join(lines), encoding="utf-8")
    run([sys.executable, "page.py"], tmp_path)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.stem)
def test_a_papers_example_runs_at_its_quick_setting(script, data_dir, tmp_path):
    if re.search(r"\btimm\b", script.read_text(encoding="utf-8")):
        pytest.importorskip("timm")
    run([sys.executable, script, "--out", tmp_path], tmp_path)
    assert any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_component_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), (
        "run: python -m tests.manual.reference"
    )
