"""Tensors that say they are on a GPU while their bytes are in host memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device
from torch.utils._pytree import tree_map_only

from ..patching import patched

DEVICE = torch.device("cuda", 0)
_HOST = torch.device("cpu")
_Tensor: Any = torch.Tensor

_on_device: WeakKeyDictionary[torch.UntypedStorage, bool] = WeakKeyDictionary()
"""By storage, so that views agree, and kept between cells. Ordinary code sees host tensors."""

_ANSWERS: dict[Any, tuple[Any, Any]] = {
    _Tensor.is_cuda.__get__: (True, False),
    _Tensor.is_cpu.__get__: (False, True),
    _Tensor.device.__get__: (DEVICE, _HOST),
    _Tensor.get_device: (0, -1),
}
_HALVES = (torch.float16, torch.bfloat16)
_SUMS_IN_FLOAT32 = (torch.nn.functional.layer_norm, torch.nn.functional.group_norm, torch.layer_norm, torch.group_norm)
"""On a GPU they do. The host's versions sum their gradients in half precision, too coarsely to serve as references."""
_CONVERTERS = (torch.as_tensor, torch.asarray)


def _tensors(values: Any) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            if value.is_cpu and torch._C._has_storage(value):
                yield value
        elif isinstance(value, tuple | list) and value and not isinstance(value[0], int | float):
            yield from _tensors(value)


def is_gpu(device: Any) -> bool:
    return isinstance(device, int) or torch.device(device).type == "cuda"


class _Mode(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.in_backward = False
        """The autograd engine makes gradients out of this mode's sight. They are where the loss is."""

    def on_device(self, tensor: torch.Tensor) -> bool:
        return any(_on_device.get(each.untyped_storage(), self.in_backward) for each in _tensors([tensor]))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in _ANSWERS and args[0].is_cpu:
            return _ANSWERS[func][not self.on_device(args[0])]
        if func is _Tensor.cuda or func is _Tensor.cpu:
            layout = {"memory_format": kwargs["memory_format"]} if "memory_format" in kwargs else {}
            return self._transfer(args[0], func is _Tensor.cuda, **layout)
        if func is _Tensor.to or func is _Tensor.type_as:
            return self._to(*args, **kwargs)
        if func is _Tensor.pin_memory:
            return args[0].clone()
        if func is _Tensor.record_stream:
            return None
        if func is torch.device or func is torch._C._nn._parse_to:
            return func(*args, **kwargs)
        if func in _SUMS_IN_FLOAT32 and args and args[0].dtype in _HALVES and self.on_device(args[0]):
            wide = tree_map_only(torch.Tensor, torch.Tensor.float, (args, kwargs))
            _mark([result := func(*wide[0], **wide[1]).to(args[0].dtype)], True)
            return result
        kwargs.pop("pin_memory", None)
        device = kwargs.get("device")
        if device is None and func in _device._device_constructors():
            device = _device.CURRENT_DEVICE
        if device is not None and is_gpu(device):
            kwargs["device"] = _HOST
        result = func(*args, **kwargs)
        if device is None:
            if fresh := [each for each in _tensors([result]) if each.untyped_storage() not in _on_device]:
                sources = list(_tensors((*args, *kwargs.values())))
                own = {source.untyped_storage() for source in sources}
                _mark([each for each in fresh if each.untyped_storage() not in own], any(map(self.on_device, sources)))
        elif func in _CONVERTERS and not (isinstance(args[0], torch.Tensor) and result is not args[0]):
            return self._transfer(result, is_gpu(device))  # It may share the memory of what it was given.
        else:
            _mark(_tensors([result]), is_gpu(device))
        return result

    def _to(self, tensor: torch.Tensor, *args: Any, copy: bool = False, **kwargs: Any) -> torch.Tensor:
        like = args[0] if args else kwargs.get("other")
        if isinstance(like, torch.Tensor):
            device, dtype, layout = DEVICE if self.on_device(like) else like.device, like.dtype, None
        else:
            device, dtype, _, layout = torch._C._nn._parse_to(*args[:3], **kwargs)
        if device is not None and device.type not in ("cpu", "cuda"):
            return tensor.to(device, dtype)
        to_gpu = self.on_device(tensor) if device is None else is_gpu(device)
        return self._transfer(tensor, to_gpu, dtype=dtype, copy=copy, memory_format=layout or torch.preserve_format)

    def _transfer(self, tensor: torch.Tensor, to_gpu: bool, copy: bool = False, **changes: Any) -> torch.Tensor:
        result = tensor.to(_HOST, copy=copy or to_gpu != self.on_device(tensor), **changes)
        if result is not tensor:
            _mark(_tensors([result]), to_gpu)
        return result


def _mark(tensors: Any, on_device: bool) -> None:
    for tensor in tensors:
        _on_device[tensor.untyped_storage()] = on_device


@contextmanager
def virtual_tensors() -> Iterator[None]:
    mode = _Mode()
    run_backward: Callable[..., Any] = torch.autograd._engine_run_backward

    def backward(outputs: Any, *args: Any, **kwargs: Any) -> Any:
        # A mode is off while it handles `backward`, and the engine runs Python code under the modes that it finds.
        with torch._C.DisableTorchFunction():
            from_device = any(map(mode.on_device, _tensors(outputs)))
        with patched(mode, in_backward=from_device), mode:
            return run_backward(outputs, *args, **kwargs)

    default_device = _device.CURRENT_DEVICE
    try:
        with patched(torch.autograd, _engine_run_backward=backward), mode:
            yield
    finally:
        if _device.CURRENT_DEVICE is not None and is_gpu(_device.CURRENT_DEVICE):
            torch.set_default_device(default_device)  # Outside the cell there is no such device.
