"""A stand-in for a GPU. Its tensors say that they are on torch's "meta" device, and hold their values on the host."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE, HOST = torch.device("meta"), torch.device("cpu")


class Remote(torch.Tensor):
    @staticmethod
    def __new__(cls, values):
        return torch.Tensor._make_wrapper_subclass(
            cls, values.shape, values.stride(), dtype=values.dtype, device=DEVICE
        )

    def __init__(self, values):
        self.held = values

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise RuntimeError("The device is not in use.")


class Device(TorchDispatchMode):
    """Logs each crossing as ("sent", bytes), and as ("waited", bytes) if the host would wait for the device."""

    def __init__(self):
        super().__init__()
        self.log = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        given = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        remote = any(isinstance(each, Remote) for each in given)
        if remote and any(each.ndim and not isinstance(each, Remote) for each in given):
            raise RuntimeError(f"{operation} got tensors on two devices.")
        stays = kwargs["device"] == DEVICE if kwargs.get("device") else remote
        if kwargs.get("device"):
            kwargs["device"] = HOST
        args, kwargs = tree_map_only(Remote, lambda each: each.held, (args, kwargs))
        result = operation(*args, **kwargs)
        if operation is torch.ops.aten._to_copy.default and stays != remote:
            self.log.append(("sent" if stays and kwargs.get("non_blocking") else "waited", result.nbytes))
        elif remote and operation is torch.ops.aten._local_scalar_dense.default:
            self.log.append(("waited", 0))
        return tree_map_only(torch.Tensor, Remote, result) if stays else result

    def watch(self, module):
        """Move a module here, and log each of its calls as ("ran", 0)."""
        module.register_forward_pre_hook(lambda *_: self.log.append(("ran", 0)))
        module.to(DEVICE)
        self.log.clear()
        return module
