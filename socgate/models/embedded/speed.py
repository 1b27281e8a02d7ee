"""What makes the embedded model quick: packed linear layers, and a store of the text already read."""

import ctypes
import mmap
import sys
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

# Packing reads float32, so a large layer is converted a slice at a time.
_SLICE_WEIGHTS = 2**24

BLOCK_TOKENS = 16
MAX_KEPT_BYTES = 1_000_000_000
_SPARE_TOKENS = 128


def should_pack() -> bool:
    return (
        "fbgemm" in torch.backends.quantized.supported_engines
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and not torch.cpu.get_capabilities().get("amx_bf16", False)
    )


class PackedLinear(torch.nn.Module):  # type: ignore[misc]
    """For x86 CPUs with no 16-bit arithmetic. FBGEMM keeps weights in float16 and computes in float32.

    There, 16-bit weights make torch read a prompt six times slower, and 32-bit weights double the memory
    and halve the speed of writing.
    """

    def __init__(self, linear: Any, scratch: Any) -> None:
        super().__init__()
        self._bias = None if linear.bias is None else linear.bias.detach().float()
        self._slices = [
            torch.ops.quantized.linear_prepack_fp16(
                scratch[: rows.numel()].view(rows.shape).copy_(rows), None
            )
            for rows in linear.weight.detach().split(len(scratch) // linear.in_features)
        ]

    def forward(self, inputs: Any) -> Any:
        parts = [torch.ops.quantized.linear_dynamic_fp16(inputs.float(), each) for each in self._slices]
        outputs = parts[0] if len(parts) == 1 else torch.cat(parts, dim=-1)
        return outputs if self._bias is None else outputs + self._bias


def pack(model: Any) -> None:
    """Swaps the model's linear layers for packed ones, and makes the rest float32."""
    uses = Counter(weight.data_ptr() for _, weight in model.named_parameters(remove_duplicate=False))

    def swap(names: list[str]) -> None:
        scratch = torch.empty(_SLICE_WEIGHTS)
        for name in names:
            linear = model.get_submodule(name)
            model.set_submodule(name, PackedLinear(linear, scratch))
            if uses[linear.weight.data_ptr()] == 1:
                _release(linear.weight)

    names = [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]
    workers = min(torch.get_num_threads(), 4)
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(swap, [names[start::workers] for start in range(workers)]))
    model.float()


def _release(weight: Any) -> None:
    """Weights are pages of one mapped file, which would otherwise stay resident beside the packed copy."""
    if sys.platform != "linux" or not weight.is_contiguous():
        return
    start = weight.data_ptr() + -weight.data_ptr() % mmap.PAGESIZE
    size = (weight.data_ptr() + weight.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if size > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED)


class _RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """Appends in place. DynamicLayer copies the whole past for each new token."""

    _room: Any = None

    def update(self, keys: Any, values: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
        start = self.get_seq_length()
        end = start + keys.shape[-2]
        if self._room is None or end > self._room[0].shape[-2]:
            self._room = [
                new.new_empty((*new.shape[:2], end + _SPARE_TOKENS, new.shape[-1])) for new in (keys, values)
            ]
            if start:
                self._room[0][:, :, :start], self._room[1][:, :, :start] = self.keys, self.values
        self._room[0][:, :, start:end], self._room[1][:, :, start:end] = keys, values
        self.keys: Any = self._room[0][:, :, :end]
        self.values: Any = self._room[1][:, :, :end]
        return self.keys, self.values


class Prefixes:
    """Attention keys and values: one working cache, and a bounded store of earlier prefixes in blocks.

    The store pays when system prompts alternate, as in a run that compares defences.
    """

    def __init__(self, layers: int, max_bytes: int = MAX_KEPT_BYTES) -> None:
        self._cache = Cache(layers=[_RoomyLayer() for _ in range(layers)])
        self._tokens: list[int] = []
        self._blocks: OrderedDict[bytes, tuple[Any, Any]] = OrderedDict()
        self._room = max_bytes

    def restore(self, tokens: Sequence[int]) -> Any:
        """The working cache, set to the longest known start of `tokens`. Hand it back with `keep`."""
        held, self._tokens = self._tokens, []
        pairs = enumerate(zip(held, tokens, strict=False))
        length = next((index for index, (old, new) in pairs if old != new), min(len(held), len(tokens)))
        for layer in self._cache.layers:
            layer.crop(length - layer.get_seq_length())
        for start, name in _block_names(tokens):
            if start + BLOCK_TOKENS <= length:
                continue
            if name not in self._blocks:
                break
            for layer, keys, values in zip(self._cache.layers, *self._blocks[name], strict=True):
                layer.update(keys[:, :, length - start :], values[:, :, length - start :])
            length = start + BLOCK_TOKENS
        return self._cache

    def keep(self, tokens: Sequence[int]) -> None:
        """Notes that the working cache now starts with `tokens`."""
        self._tokens = list(tokens)
        layers = self._cache.layers
        # Last block first, so that the end of a text is forgotten before its start.
        for start, name in reversed(list(_block_names(tokens))):
            if name not in self._blocks:
                span = slice(start, start + BLOCK_TOKENS)
                keys = torch.stack([layer.keys[:, :, span] for layer in layers])
                values = torch.stack([layer.values[:, :, span] for layer in layers])
                self._blocks[name] = keys, values
                self._room -= keys.nbytes + values.nbytes
            self._blocks.move_to_end(name)
            while self._room < 0:
                self._room += sum(each.nbytes for each in self._blocks.popitem(last=False)[1])


def _block_names(tokens: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """A block's name covers all the text before it, as its keys and values do."""
    digest = sha256()
    for start in range(0, len(tokens) - BLOCK_TOKENS + 1, BLOCK_TOKENS):
        digest.update(repr(list(tokens[start : start + BLOCK_TOKENS])).encode())
        yield start, digest.digest()
