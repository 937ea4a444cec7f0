import io
import subprocess
import sys
import unicodedata

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from irframe.report.terminal import WIDTH, as_text, safe, show


def steering(text):
    overrides = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    return {
        letter
        for letter in text.replace("\n", "")
        if unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(letter) in overrides
    }


def test_plain_text_opens_with_the_prediction_and_cannot_steer_a_terminal(each):
    text = str(each)
    assert text.startswith("The model")
    assert not steering(text)
    assert max(map(len, text.split("\n"))) <= WIDTH


def test_signs_are_written_and_drawn(case):
    rows = {line.split("  ")[0]: line.split()[-3:] for line in as_text(case("table")).split("\n")}
    assert rows["home = own"][:2] == ["own", "+0.500"] and set(rows["home = own"][2]) == {"+"}
    assert rows["debt > 50"][:2] == ["73", "-0.200"] and set(rows["debt > 50"][2]) == {"-"}
    assert "[dull]-," in as_text(case("text"))


def test_a_tree_prints_its_rule_its_path_and_its_counterfactual(case):
    text = as_text(case("table tree"))
    assert 'tends to predict "lend"' in text
    assert "* home = own?" in text
    assert "home: own -> rent" in text


def test_a_narrow_terminal_gets_colour_and_the_markup_of_users_as_text(case, capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for variable, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "50"}.items():
        monkeypatch.setenv(variable, value)
    show(case("hostile"))
    out = capsys.readouterr().out
    assert "\x1b[1m" in out and "\x1b[2J" not in out
    assert "[bold]" in out and "\\x1b[2J" in out


def test_an_ascii_stream_gets_escapes_rather_than_an_error(case, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    show(case("right to left"))
    assert b"\\u05de\\u05e6" in stream.buffer.getvalue()


@given(st.text(st.characters(max_codepoint=0x2100) | st.characters(categories=["Cs"])))
def test_any_text_is_made_safe(text):
    assert not steering(str(safe(text)))


def test_rich_reads_neither_markup_nor_emoji_codes_in_safe_text():
    page = io.StringIO()
    Console(file=page).print(safe("[/nothing] :smile: C:\\\nnext"))
    assert page.getvalue() == "[/nothing] :smile: C:\\\nnext\n"


def test_printing_does_not_import_matplotlib(case):
    code = (
        "import irframe, sys; str(irframe.Explanation.from_json(input())); print('matplotlib' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], input=case("image").to_json(), capture_output=True, text=True
    )
    assert done.stdout == "False\n", done.stderr
