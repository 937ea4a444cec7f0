"""Time and peak memory on the largest inputs in real use: `python -m tests.modalities.scale [CASE ...]`.

Each case runs in a process of its own, with a model that costs next to nothing.
"""

import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from scipy import sparse
from skimage.data import astronaut

import irframe

RNG = np.random.default_rng(0)


def table(rows, columns):
    """Numbers, with one column of words and one of unique identifiers."""
    data = pd.DataFrame(RNG.standard_normal((rows, columns - 2)), copy=False).add_prefix("x")
    data["word"] = pd.Series(["red", "green", "blue"]).take(RNG.integers(3, size=rows)).array
    data["id"] = "id" + pd.Series(np.arange(rows)).astype(str)
    return lambda batch: batch["x0"] + batch["x1"], data.iloc[0], {"data": data}


def wide(rows, columns):
    data = sparse.random_array((rows, columns), density=100 / columns, format="csr", rng=RNG)
    slopes = RNG.standard_normal(columns)
    return lambda batch: batch @ slopes, data[[0]], {"data": data}


def photo(height, width):
    image = astronaut()[np.arange(height) * 512 // height][:, np.arange(width) * 512 // width]
    return lambda batch: batch[:, ::100, ::100, 0].mean(axis=(1, 2)), np.ascontiguousarray(image), {}


def text(words, tokeniser):
    document = " ".join(f"Word{place}" + "." * (place % 20 == 19) for place in range(words))
    return lambda batch: [float("Word77 " in each) for each in batch], document, {"tokeniser": tokeniser}


CASES = {
    "100,000 rows, 20 columns": lambda: table(100_000, 20),
    "1,000,000 rows, 20 columns": lambda: table(1_000_000, 20),
    "10,000 rows, 100 columns": lambda: table(10_000, 100),
    "10,000 rows, 1,000 columns": lambda: table(10_000, 1000),
    "10,000 rows, 5,000 columns": lambda: table(10_000, 5000),
    "10,000 sparse rows, 1,000,000 columns": lambda: wide(10_000, 1_000_000),
    "2.4-megapixel photo": lambda: photo(1265, 1897),
    "24-megapixel photo": lambda: photo(4000, 6000),
    "64-megapixel photo": lambda: photo(8000, 8000),
    "2,000 words, by word": lambda: text(2000, "words"),
    "10,000 words, by sentence": lambda: text(10_000, "sentences"),
}


def measure(name):
    model, instance, settings = CASES[name]()
    irframe.explain(lambda batch: batch[:, 0], [0.0, 1.0], data=RNG.random((50, 2)))  # for the imports
    before, start = peak(), time.process_time()
    e = irframe.explain(model, instance, **settings)
    print(f"| {name} | {e.queries:,} | {time.process_time() - start:.2f} s | {before:,} MB | {peak():,} MB |")


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000  # Linux counts in kilobytes


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(sys.argv[1])
    else:
        for case in sys.argv[1:] or CASES:
            subprocess.run([sys.executable, "-m", __spec__.name, case], check=True)
