"""The ONNX Runtime backend. Caches stay on the device, and the graphs read and write them in place."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from khulasa.engine.backend import Capacity, Scores, Tokens
from khulasa.engine.folder import COPY_GRAPH, Target, graph_name
from khulasa.engine.manifest import Manifest
from khulasa.records.errors import KhulasaError

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_DTYPES = {"float": np.float32, "float16": np.float16, "int8": np.int8, "int64": np.int64}
_MOST_WORKERS = 8  # past this, batches get too small and Python's lock too busy
_WIDTH_MULTIPLE = 32  # whole vector registers: faster, and sums come out the same however much padding follows
_NO_TOKEN = -2  # matches neither a token nor the source's padding


class OnnxBackend:
    """`graphs` picks the graphs of another device, which lets a CPU check the ones that were built for CUDA."""

    def __init__(self, folder: Path, manifest: Manifest, device: Target, threads: int, graphs: Target | None = None):
        self.manifest, self.device = manifest, device
        # Workers of one thread each beat one worker of several threads.
        self.workers = min(threads, _MOST_WORKERS) if device == "cpu" else 1
        self.rows = 64 if device == "cpu" else 512
        ort.disable_telemetry_events()  # for a program that imported ONNX Runtime before Khulasa
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads - self.workers + 1
        options.log_severity_level = 4  # errors arrive as exceptions
        options.enable_mem_pattern = False  # shapes change with every step
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if device == "cuda":
            ort.preload_dlls()
        self.encode, self.step, self.copy = (
            _session(folder / name, options, _PROVIDERS[device])
            for name in (graph_name("encode", graphs or device), graph_name("step", graphs or device), COPY_GRAPH)
        )

    def batch(self, capacity: Capacity) -> "OnnxBatch":
        with _memory_errors():
            return OnnxBatch(self, capacity)


class _Cache:
    """One of the step graph's caches, with a slot for each article."""

    def __init__(self, declared: Any, sizes: dict[str, int], device: str) -> None:
        self.declared, self.device = declared, device
        self.dtype = np.dtype(_DTYPES[declared.type.removeprefix("tensor(").removesuffix(")")])
        self.shape = [sizes.get(axis, axis) for axis in declared.shape]
        self.slot_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        self._value = ort.OrtValue.ortvalue_from_numpy(np.zeros(self.shape, self.dtype), device)

    def slots(self, first: int, count: int) -> tuple[Any, ...]:
        """The arguments that bind these slots."""
        return self.device, 0, self.dtype, [count, *self.shape[1:]], self._value.data_ptr() + first * self.slot_bytes

    def as_bytes(self, first: int, count: int, axis: int) -> tuple[Any, ...]:
        """The same, as rows of bytes that each run from `axis` to the last one."""
        *place, _, shape, pointer = self.slots(first, count)
        return *place, np.uint8, [math.prod(shape[:axis]), math.prod(shape[axis:]) * self.dtype.itemsize], pointer


class OnnxBatch:
    def __init__(self, backend: OnnxBackend, capacity: Capacity) -> None:
        self._backend, self._prefilled = backend, backend.manifest.tokens.start is None
        articles, beams = capacity.articles, capacity.beams
        entries = capacity.steps * beams + capacity.source_tokens * self._prefilled
        self._sizes = {"articles": articles, "width": _padded(capacity.source_tokens), "entries": entries}
        self._caches = {
            declared.name: _Cache(declared, self._sizes, backend.device)
            for declared in backend.step.get_inputs()
            if len(declared.shape) == 4
        }
        self._filled = [output.name for output in backend.encode.get_outputs()]
        self._binding, self._bound = backend.step.io_binding(), 0
        self._lengths, self._steps = np.zeros((2, articles), np.int64)
        self._ancestry = np.zeros((articles, beams, entries), np.bool_)
        self._history = np.zeros((articles, beams, capacity.steps + 1 if backend.manifest.copies else 1), np.int64)

    def encode(self, slot: int, source: Sequence[int]) -> None:
        self._lengths[slot], self._steps[slot] = len(source), 0
        self._history[slot] = _NO_TOKEN
        self._ancestry[slot] = np.arange(self._sizes["entries"]) < len(source) * self._prefilled
        if not source:
            return
        binding = self._backend.encode.io_binding()
        room = "entries" if self._prefilled else "width"
        binding.bind_cpu_input("tokens", np.array(source, np.int64))
        binding.bind_cpu_input(room, np.array([self._sizes[room]], np.int64))
        for name in self._filled:
            binding.bind_output(name, *self._caches[name].slots(slot, 1))
        _run(self._backend.encode, binding)

    def move(self, origin: int, slot: int) -> None:
        for state in (self._lengths, self._steps, self._ancestry, self._history):
            state[slot] = state[origin]
        for cache in self._caches.values():
            self._copy(cache.as_bytes(origin, 1, 1), cache.as_bytes(slot, 1, 1))

    def step(self, tokens: Tokens, parents: Tokens, candidates: int) -> tuple[Scores, Tokens]:
        count, beams = tokens.shape
        self._narrow(count)
        slots, steps = np.arange(count)[:, None], self._steps[:count]
        prompts = self._lengths[:count] * self._prefilled
        first = prompts + steps * beams  # where this step's entries go
        used = int(first.max()) + beams
        ancestry = self._ancestry[slots, parents, :used]
        ancestry[slots, np.arange(beams), first[:, None] + np.arange(beams)] = True
        self._ancestry[:count, :, :used] = ancestry
        self._history[:count] = np.concatenate([tokens[..., None], self._history[slots, parents, :-1]], -1)

        binding = self._bind_caches(count)
        inputs = {
            "history": self._history[:count, :, : int(steps.max()) + 2],
            "positions": prompts + steps,
            "ancestry": ancestry,
            "last_entries": (first + beams - 1).astype(np.int32),
            "candidates": np.array([candidates], np.int64),
        }
        inputs = {name: np.ascontiguousarray(value) for name, value in inputs.items()}
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        binding.bind_output("log_probs")
        binding.bind_output("tokens")
        _run(self._backend.step, binding)
        steps += 1
        log_probs, best = binding.get_outputs_as_ortvaluevector()[0], binding.get_outputs_as_ortvaluevector()[1]
        return log_probs.numpy().copy(), best.numpy().copy()

    def _bind_caches(self, count: int) -> Any:
        if count != self._bound:
            self._binding, self._bound = self._backend.step.io_binding(), count
            self._binding.bind_output("log_probs")
            self._binding.bind_output("tokens")
            for name, cache in self._caches.items():
                self._binding.bind_input(name, *cache.slots(0, count))
                if "entries" in cache.declared.shape:
                    self._binding.bind_output(name + ".grown", *cache.slots(0, count))
        return self._binding

    def _narrow(self, count: int) -> None:
        """Drop the padding that no article needs, once it is worth a copy. No later article is longer."""
        width = _padded(int(self._lengths[:count].max()))
        if self._prefilled or width > 0.85 * self._sizes["width"]:
            return
        self._sizes["width"], self._bound = width, 0
        for name, old in self._caches.items():
            if "width" in old.declared.shape:
                axis = old.declared.shape.index("width")
                with _memory_errors():
                    self._caches[name] = new = _Cache(old.declared, self._sizes, old.device)
                self._copy(old.as_bytes(0, count, axis), new.as_bytes(0, count, axis))

    def _copy(self, origin: tuple[Any, ...], target: tuple[Any, ...]) -> None:
        binding = self._backend.copy.io_binding()
        binding.bind_input("rows", *origin)
        binding.bind_cpu_input("columns", np.array(target[3][1:], np.int64))
        binding.bind_output("copied", *target)
        _run(self._backend.copy, binding)


def _session(path: Path, options: ort.SessionOptions, provider: str) -> ort.InferenceSession:
    session = ort.InferenceSession(path, options, providers=[provider], enable_fallback=False)
    if provider not in session.get_providers():  # ONNX Runtime falls back to the CPU in silence
        raise KhulasaError(f"{provider} did not load; install the gpu extra, which brings the CUDA libraries")
    return session


def _run(session: ort.InferenceSession, binding: Any) -> None:
    with _memory_errors():
        session.run_with_iobinding(binding)


@contextmanager
def _memory_errors() -> Iterator[None]:
    """ONNX Runtime tells of exhausted memory only in its message."""
    try:
        yield
    except Exception as error:
        if any(sign in str(error).lower() for sign in ("failed to allocate", "out of memory", "bad_alloc")):
            raise MemoryError(str(error)) from error
        raise


def _padded(length: int) -> int:
    return -(-max(length, 1) // _WIDTH_MULTIPLE) * _WIDTH_MULTIPLE
