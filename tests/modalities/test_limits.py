"""Past a limit, the refusal comes before the memory is spent."""

import subprocess
import sys

import pytest

import irframe
from irframe import files

CAPPED = """
import resource
import numpy as np, pandas as pd, irframe
from PIL import Image
from scipy import sparse

def huge(*shape, value=0.5):
    return np.broadcast_to(value, shape)

def model(batch):
    return np.arange(len(batch)) % 2

irframe.explain(model, [0.0, 1.0], data=np.eye(2))
irframe.explain(model, np.eye(8))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20,) * 2)
for source in CASES:
    try:
        print("explained", eval(f"irframe.explain(model, {source})").queries > 0)
    except irframe.IrframeError as error:
        print(error)
"""
CASES = {
    "huge(10**5, 10**5, 3)": "pixels in the image, and the limit is 64,000,000",
    "huge(5000, 5000, 16)": "values in the image",
    "Image.new('1', (10**4, 10**4))": "pixels in the image",
    "np.eye(99), segmenter={'name': 'given', 'labels': np.arange(99**2).reshape(99, 99)}": "segments in the image",
    "'a ' * 10**7": "characters in the text",
    "'a ' * 400_000": "tokeniser='sentences'",
    "'a ' * 1500, samples=10**6": "samples times concepts",
    "'a b', samples=10**9": "samples cannot be",
    "huge(10**9), data=huge(10**9, 10**9)": "columns in the data",
    "huge(10**10), data=np.eye(3)": "10,000,000,000 values",
    "huge(10**10), data=pd.DataFrame(np.eye(3))": "10,000,000,000 values",
    "huge(10**10), data=sparse.eye(3000).tocsr()": "10,000,000,000 values",
    "huge(10**9, 3), data=np.eye(3)": "must be one row",
    "np.ones(9000), data=sparse.eye(9000).tocsr()": "9,000 columns",
    "[0.0, 1.0], data=huge(10**12, 2)": "explained True",
}


@pytest.mark.skipif(sys.platform != "linux", reason="The cap is read from /proc.")
def test_each_refusal_comes_under_a_cap_on_memory():
    done = subprocess.run(
        [sys.executable, "-c", f"CASES = {list(CASES)}{CAPPED}"], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for expected, line in zip(CASES.values(), done.stdout.splitlines(), strict=True):
        assert expected in line


def test_a_spec_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "spec.toml").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(irframe.IrframeError, match="1,073,741,824 bytes"):
        irframe.Spec.load(tmp_path / "spec.toml")


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_a_file_is_written_whole_or_not_at_all(error, tmp_path):
    (path := tmp_path / "out.json").write_text("old")
    with pytest.raises(error), files.whole(path) as scratch:
        scratch.write_text("half")
        raise error
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
    with files.whole(path) as scratch:
        scratch.write_text("new")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "new"


def test_a_file_that_cannot_be_written_says_why(tmp_path):
    with (
        pytest.raises(irframe.IrframeError, match="Cannot write"),
        files.whole(tmp_path / "no" / "out") as scratch,
    ):
        scratch.write_text("new")
