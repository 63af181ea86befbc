"""CUDA's graphs, acted out on the CPU: capturing computes nothing, and a replay runs no Python of the epoch's, only
the recorded operations at the recorded addresses."""

import weakref
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.training import capture

UPLOAD = torch.ops.aten.lift_fresh.default
"""What `torch.tensor` and `torch.from_numpy` call."""


def tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


class NoWaiting(TorchDispatchMode):
    """Fails on all that brings a value to the host, such as `item`, `nonzero` and indexing by a mask."""

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op is torch.ops.aten.index.Tensor:
            assert all(index.dtype != torch.bool for index in tensors(args[1])), "a mask waits for the device"
        else:
            waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags)
            assert not waits, f"{op} waits for the device"
        return self.run(op, args, kwargs or {})

    def run(self, op, args, kwargs):
        return op(*args, **kwargs)

    @contextmanager
    def watching(self):
        def refuse(*_, **__):
            raise AssertionError("a copy to the host waits for the device")

        with patch.multiple(torch.Tensor, cpu=refuse, numpy=refuse, tolist=refuse), self:
            yield


class Address:
    """Where a tensor lay. Like a kernel's argument, it keeps no memory alive."""

    def __init__(self, tensor):
        self.storage, self.dtype = weakref.ref(tensor.untyped_storage()), tensor.dtype
        self.layout = tensor.storage_offset(), tensor.shape, tensor.stride()

    def tensor(self):
        assert self.storage() is not None, "the replay reads memory that has been freed"
        return torch.empty(0, dtype=self.dtype).set_(self.storage(), *self.layout)


class Graph(NoWaiting):
    def __init__(self):
        super().__init__()
        self.kernels, self.pool, self.overwritten, self.generators = [], [], [], []

    def register_generator_state(self, generator):
        self.generators.append(generator)

    def run(self, op, args, kwargs):
        assert op is not UPLOAD, "a replay would copy from host memory that has been freed"
        if torch.Tag.nondeterministic_seeded in op.tags:
            known = [generator._cdata for generator in self.generators]
            assert kwargs["generator"]._cdata in known, "a replay would draw the same numbers again"
        given = dict(zip((argument.name for argument in op._schema.arguments), args, strict=False)) | kwargs
        written = tensors([given.get(argument.name) for argument in op._schema.arguments if argument.is_write])
        if torch.Tag.inplace_view in op.tags:
            written = []
        self.overwritten += [(Address(tensor), tensor.clone()) for tensor in written]
        inputs = {id(tensor.untyped_storage()) for tensor in tensors(given)}
        arguments, result = tree_map_only(torch.Tensor, Address, (args, kwargs)), op(*args, **kwargs)
        new = {index: made for index, made in enumerate(tensors(result)) if id(made.untyped_storage()) not in inputs}
        self.pool += [made.untyped_storage() for made in new.values()]
        if written or new:
            self.kernels.append((op, arguments, tree_map_only(torch.Tensor, Address, new)))
        return result

    @contextmanager
    def capturing(self, stream):
        states = [generator.get_state() for generator in self.generators]
        try:
            with self.watching():
                yield
        finally:
            for address, before in reversed(self.overwritten):
                address.tensor().copy_(before)
            for generator, state in zip(self.generators, states, strict=True):
                generator.set_state(state)
            for storage in self.pool:
                storage.fill_(255)

    def replay(self):
        for op, arguments, outputs in self.kernels:
            args, kwargs = tree_map_only(Address, Address.tensor, arguments)
            results = tensors(op(*args, **kwargs))
            for index, address in outputs.items():
                address.tensor().copy_(results[index])


def draw_as_on_a_device(monkeypatch):
    """Dropout masks then come from torch's generators instead of NumPy's."""
    build = Repeats.__init__

    def with_generators(self, seeds, device):
        build(self, seeds, device)
        self.on_device = [torch.Generator().manual_seed(seed) for seed in seeds]

    monkeypatch.setattr(Repeats, "__init__", with_generators)


def stand_in_for_cuda(monkeypatch):
    draw_as_on_a_device(monkeypatch)
    stream = SimpleNamespace(wait_stream=lambda other: None)
    monkeypatch.setattr(capture, "available", lambda device: True)
    monkeypatch.setattr(capture, "_stream", lambda: stream)
    parts = {"CUDAGraph": Graph, "graph": Graph.capturing, "stream": nullcontext, "current_stream": lambda: stream}
    for name, part in parts.items():
        monkeypatch.setattr(torch.cuda, name, part)
