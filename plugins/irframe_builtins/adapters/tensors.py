"""Running a torch module without changing it, and turning a batch into its tensors."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np

from irframe.errors import SEE_RECIPES, InputError
from irframe_builtins.image.batches import ImageBatch, ImageForm

# Without it, one thread could put a module back into training mode while another still runs it.
_RUNNING = threading.RLock()


@contextmanager
def inferring(module: Any, *, bfloat16: bool = False) -> Iterator[None]:
    """Hold a module in evaluation mode, without gradients, then give each part its own mode back."""
    import torch

    # Not inference_mode: a module may cache what it computes, and could not then be trained through it.
    with _RUNNING, torch.no_grad(), ExitStack() as stack:
        modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
        if any(training for _, training in modes):
            stack.callback(_restore, modes)
            with suppress(NotImplementedError):  # an exported module has only the one mode
                module.eval()
        if bfloat16:
            stack.enter_context(torch.autocast(placement(module)[0].type, torch.bfloat16))
        yield


def _restore(modes: list[tuple[Any, bool]]) -> None:
    """Through each part's own train(), which may clear a cache. Parents come first, as they set their children."""
    for part, training in modes:
        if part.training != training:
            part.train(training)


def placement(module: Any) -> tuple[Any, Any]:
    """The device and the floating-point type that a module's input should have."""
    import torch

    floats = (held for held in chain(module.parameters(), module.buffers()) if held.is_floating_point())
    first = next(floats, torch.empty(0))
    return first.device, first.dtype


def answer(output: Any) -> Any:
    """A module's output: an array if it is on the host, and otherwise left where it is, so that nothing waits."""
    output = getattr(output, "logits", output)
    return to_numpy(output) if getattr(output, "is_cpu", False) else output


def to_numpy(tensor: Any) -> Any:
    import torch

    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


def to_tensor(batch: Any) -> Any:
    """A tensor of the batch's own type and layout."""
    import torch

    if isinstance(batch, torch.Tensor):
        return batch
    if hasattr(batch, "toarray"):
        batch = batch.toarray()
    array = np.asarray(batch)
    if array.dtype.kind not in "biuf":
        try:
            array = array.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"A torch module takes only numbers ({error}). "
                f"Pass a function that encodes the batch and then calls the module. {SEE_RECIPES}"
            ) from error
    return torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W"]))


def pixels(batch: ImageBatch) -> Any:
    """Images as an (N, C, H, W) tensor of their own type, on the host."""
    images = to_tensor(batch.pixels())
    if images.ndim == 3:
        return images[:, None]
    return images if batch.form.channels_first else images.permute(0, 3, 1, 2)


def to_unit(images: Any, form: ImageForm) -> Any:
    """(N, C, H, W) images as floats, with black at 0 and white at 1."""
    import torch

    low, high = torch.tensor(form.black_and_white(), dtype=torch.float32)[..., None, None]
    return (images.float() - low).div_(high - low)


def photos(batch: ImageBatch, channels: int) -> Any:
    """(N, `channels`, H, W) images: bytes if they came as such, and otherwise floats in 0..1."""
    images = pixels(batch)
    return _with_channels(images if plain_bytes(batch.form) else to_unit(images, batch.form), channels)


def to_pil(images: Any) -> list[Any]:
    """`photos` as PIL holds them, with 8 bits in each channel."""
    from PIL import Image

    if images.is_floating_point():
        images = (images * 255).round().clamp(0, 255).byte()
    return [Image.fromarray(image) for image in images.permute(0, 2, 3, 1).squeeze(3).numpy()]


def plain_bytes(form: ImageForm) -> bool:
    return form.dtype == np.uint8 and (set(form.low), set(form.high)) == ({0}, {255})


def _with_channels(images: Any, channels: int) -> Any:
    given = images.shape[1]
    if given == channels:
        return images
    if given > 4 or channels not in (1, 3):
        raise InputError(
            f"The image has {given} channel(s) and the model takes {channels}. "
            "Convert the image, or pass a function that does so and then calls the model."
        )
    if given <= 2:  # alpha is dropped, as PIL's own conversion does
        return images[:, :1].expand(-1, channels, -1, -1)
    if channels == 3:
        return images[:, :3]
    from torchvision.transforms.functional import rgb_to_grayscale

    return rgb_to_grayscale(images[:, :3])
