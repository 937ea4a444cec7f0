"""The largest inputs that irframe takes, and the refusal past them."""

from irframe.errors import InputError

PIXELS = 64_000_000
IMAGE_VALUES = 256_000_000  # pixels times channels
SEGMENTS = 2_000
CHARACTERS = 1_000_000
TOKENS = 2_000
COLUMNS = 5_000  # of a dense table; a sparse one may be wider
CHANNELS = 500  # of a series
WINDOW_VALUES = 1_000_000  # steps times channels
SAMPLES = 1_000_000
SAMPLE_CELLS = 200_000_000  # samples times concepts
SPEC_BYTES = 64 * 2**20
EXPLANATION_BYTES = 2**30
FILE_BYTES = 4 * 2**30

NARROWER = "Use a sparse matrix, or fewer columns."


def check(what: str, count: int, limit: int, advice: str) -> None:
    """Refuse `count` of something, such as "pixels in the image", when that is over `limit`."""
    if count > limit:
        raise InputError(f"There are {count:,} {what}, and the limit is {limit:,}. {advice}")
