"""Copying to a torch device."""

from typing import Any


def send(tensor: Any, device: Any) -> Any:
    """A copy on the device. An ordinary one would wait for all the work that is queued there."""
    # Apple's MPS may read the host's memory after it has been freed.
    return tensor.to(device, non_blocking=tensor.is_cpu and device.type != "mps")
