import pytest
from click.testing import CliRunner

import irframe
from irframe.api.hooks import ALL_KINDS
from irframe.cli.plugins import plugins
from irframe.cli.scaffold import write_plugin


def test_a_new_plugin_of_each_kind_installs_and_passes_its_own_tests(site, tmp_path):
    folders = [write_plugin(f"my-{kind}", kind, tmp_path) for kind in ALL_KINDS]
    site.install(*folders)
    listing = site.python("-m", "irframe", "plugins")
    assert all(f"irframe-my-{kind} 0.1.0: 1 {kind}" in listing for kind in ALL_KINDS)
    assert f"{2 * len(ALL_KINDS)} passed" in site.python(
        "-m", "pytest", "-q", "--rootdir", tmp_path, *folders
    )


def test_check_fails_for_a_broken_plugin_and_goes_on_to_the_others(site, tmp_path):
    folder = write_plugin("bands", "segmenter", tmp_path)
    source = folder / "irframe_bands" / "segmenter.py"
    source.write_text(source.read_text().replace("self.count //", "self.count /"))
    site.install(folder)
    report = site.python("-m", "irframe", "plugins", "check", "segmenter", status=1)
    assert "failed  segmenter bands" in report
    assert "integer labels" in report
    assert "passed  segmenter slic" in report
    assert "skipped segmenter given" in report


def test_check_takes_one_component_with_its_options():
    result = CliRunner().invoke(plugins, ["check", "tokeniser", 'given:groups=[["not", "bad"]]'])
    assert (result.exit_code, result.output.splitlines()[-1]) == (0, "1 passed")


def test_new_says_what_to_do_next_and_never_overwrites(tmp_path):
    result = CliRunner().invoke(
        plugins, ["new", "irframe-bands", "--kind", "segmenter", "--folder", tmp_path]
    )
    assert "pip install -e" in result.output
    with pytest.raises(irframe.IrframeError, match="already exists"):
        write_plugin("bands", "occluder", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["irframe-bands"]


@pytest.mark.parametrize("name", ["", "../up", "Two Words", "9lives", "slic", "builtins"])
def test_a_name_that_cannot_work_is_refused(name, tmp_path):
    with pytest.raises(irframe.IrframeError, match=r"cannot be called|is taken"):
        write_plugin(name, "segmenter", tmp_path)
    assert not list(tmp_path.iterdir())
