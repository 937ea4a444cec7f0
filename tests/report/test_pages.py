import html
import json
import os
import re
import shutil
import subprocess
import tomllib
from html.parser import HTMLParser

import numpy as np
import pytest

import irframe
from tests.report.conftest import CASES, REVIEW


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data if self.lasttag not in ("style", "title") else ""


def spec_in(source):
    return html.unescape(re.search(r"<pre>(.*)</pre>\s*</section>\s*</div>\s*</body>", source, re.DOTALL)[1])


def test_a_page_runs_nothing_fetches_nothing_and_is_small(each):
    for source in (each.to_html(), each._repr_html_()):
        page = Page(source)
        assert page.text.strip().startswith("The model")
        assert "url(" not in source and "@import" not in source
        for tag, attributes in page.elements:
            assert tag not in ("script", "iframe", "object", "a")
            assert not any(key.startswith("on") for key in attributes)
            assert all(attributes.get(key, "data:").startswith("data:") for key in ("src", "href"))
        assert each.modality == "image" or len(source.encode()) < 100_000


@pytest.mark.parametrize("name", ["hostile", "hostile tree", "hostile text"])
def test_markup_in_names_and_text_stays_text(case, name):
    page = Page(case(name).to_html())
    assert '<img src=x onerror="alert(1)">[bold]$\\oops{$ \\x1b[2J\\u202e\\ud800' in page.text
    assert "img" not in {tag for tag, _ in page.elements}


def test_a_text_keeps_its_lines_and_spaces(case):
    lines = re.findall(r'<p dir="auto">(.*)</p>', case("text").to_html())
    assert "\n".join(Page(line).text for line in lines) == REVIEW


def test_the_page_ends_with_a_spec_that_loads(case):
    explanation = case("table tree")
    assert irframe.Spec.from_toml(spec_in(explanation.to_html())) == explanation.spec


def test_a_spec_with_an_object_or_a_large_array_is_shown_short():
    class Grey:
        def fill(self, image, segments, rng):
            return np.full(3, 0.5)

    rng = np.random.default_rng(0)
    segmenter = {"name": "given", "labels": rng.integers(0, 4, (50, 50))}
    explanation = irframe.explain(
        lambda batch: batch.mean(axis=(1, 2, 3)),
        rng.random((50, 50, 3)),
        segmenter=segmenter,
        occluder=Grey(),
    )
    shown = tomllib.loads(spec_in(explanation.to_html()))
    assert shown["occluder"]["name"] == "object/Grey"
    assert shown["segmenter"]["labels"].endswith(":50x50:...")


def test_inline_styles_reach_nothing_outside_the_view(case):
    (css,) = re.findall(r"<style>(.*?)</style>", case("table")._repr_html_(), re.DOTALL)
    heads = [re.sub(r"\(.*?\)", "", head) for head in re.findall(r"([^{}]+)\{", css)]
    selectors = [each.strip() for head in heads for each in head.split(",")]
    assert len(selectors) > 20 and all(each.startswith((".irframe", "@")) for each in selectors)


MEASURE = """<script>onload = () => {
  const results = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all("details").forEach(each => each.open = true);
    return {
      spills: page.documentElement.scrollWidth > page.documentElement.clientWidth,
      broken: all("img").filter(image => !image.naturalWidth).length,
      bars: all(".raises .bar, .lowers .bar").map(bar => bar.getBoundingClientRect().width),
      directions: all(".passage p").map(line => getComputedStyle(line).direction),
    };
  });
  document.body.textContent = JSON.stringify(results);
}</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_chromium_lays_out_every_page_on_narrow_and_wide_screens(case, tmp_path):
    screens = [(name, width) for name in CASES for width in (320, 1000)]
    frames = [
        f'<iframe width={width} srcdoc="{html.escape(case(name).to_html())}"></iframe>'
        for name, width in screens
    ]
    (tmp_path / "all.html").write_text(f"<meta charset=utf-8>{MEASURE}{''.join(frames)}", encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "all.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    results = dict(zip(screens, json.loads(re.search("<body>(.*)</body>", dom)[1]), strict=True))
    assert [screen for screen, result in results.items() if result["spills"] or result["broken"]] == []
    for width in (320, 1000):
        up, down = results["table", width]["bars"]
        assert up / down == pytest.approx(0.5 / 0.2, rel=0.01)
        assert results["hostile text", width]["directions"] == ["ltr", "rtl"]


def test_a_notebook_shows_the_inline_view_and_each_figure_once(case, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    (tmp_path / "e.json").write_text(case("table").to_json())
    sources = [
        "import irframe, pathlib\ne = irframe.Explanation.from_json(pathlib.Path('e.json').read_text())\ne",
        "irframe.summarise([e])",
        "e.plot()",
        "import matplotlib.pyplot as plt\ne.plot(plt.subplots()[1]);",
        "e.plot()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    nbclient.NotebookClient(notebook, timeout=180).execute(cwd=str(tmp_path), env=environment)
    shown = [[output.data for output in cell.outputs if "data" in output] for cell in notebook.cells]
    assert [len(outputs) for outputs in shown] == [1] * 5
    assert Page(shown[0][0]["text/html"]).text.strip().startswith("The model predicts “lend”")
    assert "responds most to “home” and “debt”" in Page(shown[1][0]["text/html"]).text
    assert all("image/png" in outputs[0] for outputs in shown[2:])
