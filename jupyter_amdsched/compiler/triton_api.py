"""The one module that knows Triton's private API. It goes by features, since vendor builds differ from releases."""

import copy
import hashlib
import inspect
import json
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..errors import ToolchainError
from ..isa.targets import TARGETS
from ..patching import patched

try:
    import triton
except ModuleNotFoundError as error:
    if error.name != "triton":
        raise
    raise ToolchainError("Triton is not installed, as with a CPU-only torch. Run: pip install triton") from None

if not hasattr(getattr(getattr(triton, "knobs", None), "runtime", None), "add_stages_inspection_hook"):
    raise ToolchainError(f"Triton {triton.__version__} is too old. Install a torch that brings Triton 3.6 or later.")

from triton import knobs
from triton._C import libtriton
from triton.backends.amd import compiler as amd_compiler
from triton.backends.amd import driver as amd_driver
from triton.backends.compiler import GPUTarget, Language
from triton.compiler import CompiledKernel, make_backend
from triton.compiler.compiler import filter_traceback
from triton.compiler.errors import CompilationError
from triton.runtime import driver
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.errors import OutOfResources
from triton.runtime.jit import JITFunction, TensorWrapper

__all__ = ["Autotuner", "CompiledKernel", "Heuristics", "JITFunction", "OutOfResources", "TensorWrapper"]

VERSION: str = triton.__version__
LAUNCH_OPTIONS = tuple(amd_compiler.HIPOptions.__dataclass_fields__)

_jit_run = JITFunction.run
_kernel_run = CompiledKernel.run
_driver_lock = threading.RLock()


# Drivers


def rocm_driver() -> Any | None:
    """Triton's HIP driver, if this process has a ROCm device."""
    if isinstance(driver._active, amd_driver.HIPDriver):
        return driver._active
    return driver.active if amd_driver.HIPDriver.is_active() else None


class CrossDriver:
    """Enough of a driver for Triton to specialise and compile for a target that is not there."""

    def __init__(self, arch: str) -> None:
        self.target = _gpu_target(arch)
        self._replaced = driver._active

    def __getattr__(self, name: str) -> Any:
        return getattr(self._replaced, name)

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int | None = None) -> int:
        return 0


def using_driver(replacement: Any) -> AbstractContextManager[None]:
    return patched(driver, _active=replacement)


class _ForThisThread:
    """Triton has one active driver per process, and other threads may be launching through it."""

    def __init__(self, own: CrossDriver) -> None:
        self._own, self._others, self._thread = own, driver._active, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own if threading.get_ident() == self._thread else self._others or driver.default, name)


@contextmanager
def _targeting(arch: str) -> Iterator[None]:
    with _driver_lock:
        is_active = driver._active is not None and driver._active.get_current_target() == _gpu_target(arch)
        with nullcontext() if is_active else using_driver(_ForThisThread(CrossDriver(arch))):
            yield


def is_captured() -> bool:
    return JITFunction.run is not _jit_run


def _gpu_target(arch: str) -> Any:
    return GPUTarget("hip", arch, TARGETS[arch].wave_size)


# The toolchain's state


def environment() -> dict[str, str]:
    """Every knob and variable that can change the code, as a worker's environment."""
    unsupported = {
        "TRITON_KERNEL_OVERRIDE": knobs.compilation.override,
        "TRITON_OVERRIDE_ARCH": knobs.runtime.override_arch,
        "TRITON_SWAP_MIR": getattr(knobs.amd, "swap_mir", None),
        "triton.knobs.runtime.add_stages_inspection_hook": knobs.runtime.add_stages_inspection_hook,
    }
    for name, value in unsupported.items():
        if value:
            raise ToolchainError(
                f"{name} replaces a part of Triton's compiler, which amdsched drives itself. Unset it."
            )
    variables = {name: os.environ[name] for name in libtriton.get_cache_invalidating_env_vars() if name in os.environ}
    for group in (knobs.compilation, knobs.language, knobs.amd):
        for name, knob in group.knob_descriptors.items():
            value = getattr(group, name)
            if value is not None:
                variables[knob.key] = str(int(value) if isinstance(value, bool) else value)
    return variables


@contextmanager
def compiling_kernels() -> Iterator[None]:
    """Make `@triton.jit` give real kernels, even if TRITON_INTERPRET is set."""
    if not knobs.runtime.interpret:
        yield
        return
    with knobs.runtime.scope():
        knobs.runtime.interpret = False
        yield


@cache
def identity() -> str:
    """Names this toolchain by its files' sizes and dates. Triton's own key hashes 500 MB."""
    backend = Path(amd_compiler.__file__)
    files = [Path(libtriton.__file__), Path(code_generator()), backend, *sorted((backend.parent / "lib").glob("*"))]
    return repr((VERSION, [file_stamp(file) for file in files]))


@cache
def toolchain() -> str:
    """Names this toolchain in a way that is the same on each machine that has it."""
    backend = Path(amd_compiler.__file__)
    sizes = [os.path.getsize(file) for file in (libtriton.__file__, code_generator())]
    build = hashlib.sha256(backend.read_bytes() + Path(__file__).read_bytes() + repr(sizes).encode()).hexdigest()
    return f"Triton {VERSION} with jupyter_amdsched, build {build[:8]}"


def code_generator() -> str:
    """The library that turns LLVM IR into machine code."""
    return getattr(amd_compiler, "get_amd_codegen_path", lambda: libtriton.__file__)()


def file_stamp(path: str | Path) -> tuple[str, int, int]:
    status = os.stat(path)
    return str(path), status.st_size, status.st_mtime_ns


# Specialisation and the front end, in the user's process


@dataclass(eq=False)
class Specialisation:
    """A kernel with its argument types, constants and options fixed, for one target."""

    source: Any
    options: Any
    arch: str

    @classmethod
    def of(cls, kernel: Any) -> "Specialisation":
        """That of a compiled kernel."""
        if not hasattr(kernel, "_specialisation"):
            options = make_backend(kernel.metadata.target).parse_options(kernel.metadata._asdict())
            kernel._specialisation = cls(kernel.src, options, kernel.metadata.target.arch)
        return kernel._specialisation

    @property
    def function(self) -> Any:
        return self.source.fn

    @property
    def signature(self) -> dict[str, Any]:
        """Parameter name → type such as `*fp16`, `i32` or `constexpr`, or a tuple of those."""
        return self.source.signature

    @property
    def is_gluon(self) -> bool:
        return self.source.language == Language.GLUON

    @cached_property
    def constexprs(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.function.params if parameter.is_constexpr)

    @cached_property
    def key(self) -> tuple[str, str]:
        return self.source.hash(), repr(self.options)

    @cached_property
    def mlir(self) -> str:
        """The front end's output."""
        backend = make_backend(_gpu_target(self.arch))
        functions, modules = backend.get_codegen_implementation(self.options), backend.get_module_map()
        try:
            with _targeting(self.arch):
                return str(self.source.make_ir(backend.target, self.options, functions, modules, _context(backend)))
        except Exception as error:
            _locate(error)
            filter_traceback(error)
            raise


def _locate(error: BaseException | None) -> None:
    """Give each error in the chain its place in the file. Triton counts lines from the kernel's `def`."""
    while isinstance(error, CompilationError):
        traceback = error.__traceback__
        while traceback and hasattr(error.node, "lineno"):
            generator = traceback.tb_frame.f_locals.get("self")
            if hasattr(generator, "begin_line") and generator.jit_fn.src == error.src:
                error.place = (generator.file_name, generator.begin_line + error.node.lineno)
            traceback = traceback.tb_next
        error = error.__cause__


def error_places(error: BaseException | None) -> Iterator[tuple[Any, str, int]]:
    """Each front-end error in a chain, outermost first, with its file and line."""
    while error is not None:
        if hasattr(error, "place"):
            yield error, error.place[0], error.place[1]
        error = error.__cause__


@dataclass
class Bound:
    """One call, as Triton would hand it to its launcher."""

    specialisation: Specialisation
    arguments: tuple[Any, ...] = ()
    grid: tuple[int, ...] = ()


class _Recorder:
    """Stands in for a compiled kernel and notes what Triton launches it with."""

    function = packed_metadata = None

    def __init__(self, specialisation: Specialisation) -> None:
        self.bound = Bound(specialisation)

    def launch_metadata(self, *_: Any) -> None:
        return None

    def run(self, *parameters: Any) -> None:
        self.bound = launcher_call(self.bound.specialisation, parameters)


def launcher_call(specialisation: Specialisation, parameters: tuple[Any, ...]) -> Bound:
    """The grid and the arguments among the parameters of `CompiledKernel.run`."""
    return Bound(specialisation, parameters[9:], parameters[:3])


@dataclass
class Binder:
    """Runs Triton's own argument handling on a shadow of each kernel, so the kernel's caches stay as they were."""

    _shadows: dict[tuple[int, str], Any] = field(default_factory=dict)

    def bind(
        self, function: Any, arch: str, args: tuple[Any, ...], kwargs: Mapping[str, Any], grid: Any, hooks: bool
    ) -> Bound:
        """With a grid of None, only specialise."""
        if (shadow := self._shadows.get((id(function), arch))) is None:
            shadow = self._shadows[id(function), arch] = _twin(function, function, _Recorder)
        with _targeting(arch):
            shadow.pre_run_hooks = function.pre_run_hooks if hooks else []
            recorder = _jit_run(shadow, *args, grid=grid, warmup=grid is None, **kwargs)
            bound, recorder.bound = recorder.bound, Bound(recorder.bound.specialisation)
            return bound


def _twin(function: Any, source: Any | None, build: Callable[[Specialisation], Any]) -> Any:
    """A copy of a kernel with caches of its own, which `build` fills. It compiles `source`, or else itself."""

    def compile(key: str, signature: Any, device: int, constexprs: Any, options: Any, attrs: Any, _: Any) -> Any:
        kernels, _, target, *_ = twin.device_caches[device]
        if target.backend != "hip":
            raise ToolchainError(f"These options are for AMD GPUs, and Triton's target here is {target.backend}.")
        ast_source = twin.ASTSource(source or twin, signature, constexprs, attrs)
        return kernels.setdefault(key, build(Specialisation(ast_source, options, target.arch)))

    function.cache_key  # noqa: B018 - this collects the globals that each launch checks
    twin = copy.copy(function)
    vars(twin).pop("run", None)
    twin.device_caches = defaultdict(twin.create_binder)
    twin._do_compile = compile
    return twin


def with_compiler(function: Any, name: str, build: Callable[[Specialisation], Any]) -> Any:
    """A kernel that Triton launches as any other, and that gets its binaries from `build`."""
    twin = _twin(function, None, build)
    twin.hash = hashlib.sha256((function.cache_key + name).encode()).hexdigest()  # Autotuners store timings under it.
    twin.pre_run_hooks = list(function.pre_run_hooks)
    return twin


def is_descriptor(value: Any) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def descriptor_fields(descriptor: Any) -> list[Any]:
    """The kernel arguments that a host-side tensor descriptor becomes."""
    others = len(inspect.signature(amd_driver.make_tensordesc_arg).parameters) - 1
    return amd_driver.make_tensordesc_arg(descriptor, *[None] * others)


# The later stages, in a worker


def _context(backend: Any) -> Any:
    context = libtriton.ir.context()
    libtriton.ir.load_dialects(context)
    backend.load_dialects(context)
    return context


def _stages(arch: str, options: dict[str, Any], gluon: bool) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    backend = make_backend(_gpu_target(arch))
    parsed = backend.parse_options(dict(options))
    stages: dict[str, Any] = {}
    backend.add_stages(stages, parsed, Language.GLUON if gluon else Language.TRITON)
    return backend, stages, {"target": vars(backend.target), "triton_version": VERSION, **vars(parsed)}


def lower(
    mlir: str, stages_to_run: list[str], code_object: int, plain_accesses: bool, arch: str, options: Any, gluon: bool
) -> dict[str, Any]:
    """MLIR → optimised LLVM IR, with the stages on the way and the kernel's metadata."""
    backend, stages, metadata = _stages(arch, options, gluon)
    context = _context(backend)
    with tempfile.NamedTemporaryFile("w", suffix=".mlir", encoding="utf-8") as file:
        file.write(mlir)
        file.flush()
        module = libtriton.ir.parse_mlir_module(file.name, context)
    module.context = context
    texts = {"ttir": mlir}
    set_version = libtriton.amd.set_abi_version
    with (
        patched(libtriton.amd, set_abi_version=lambda module, usual: set_version(module, 100 * code_object or usual)),
        knobs.amd.scope(),
    ):
        if plain_accesses:
            knobs.amd.use_buffer_ops = False
        for name in stages_to_run:
            if name in stages:
                module = stages[name](module, metadata)
                texts[name] = str(module)
    return {"ir": texts, "metadata": metadata}


def generate(llir: str, flags: list[str], arch: str, options: Any) -> tuple[str, bytes, str]:
    """LLVM IR → assembly, code object and the kernel's symbol."""
    _, stages, metadata = _stages(arch, options, gluon=False)
    libtriton.llvm.init_targets()
    with _llvm_flags(flags):
        assembly = stages["amdgcn"](llir, metadata)
    return assembly, stages["hsaco"](assembly, metadata), metadata["name"]


def _llvm_flags(added: list[str]) -> Any:
    if separate := getattr(amd_compiler, "compile_amdgpu", None):
        return patched(amd_compiler, compile_amdgpu=lambda *a, flags, **k: separate(*a, flags=flags + added, **k))
    translate = libtriton.llvm.translate_to_asm
    return patched(libtriton.llvm, translate_to_asm=lambda *a: translate(*a[:4], a[4] + added, *a[5:]))


# Compiled kernels


def compiled_kernel(
    specialisation: Specialisation, ir: Mapping[str, str], hsaco: bytes, metadata: Mapping[str, Any], key: str
) -> Any:
    """Triton's own kernel object for a binary. It reads itself from files."""
    contents = {**{stage: text.encode() for stage, text in ir.items()}, "hsaco": hsaco}
    contents["json"] = json.dumps({**metadata, "hash": key}).encode()
    with tempfile.TemporaryDirectory() as folder:
        paths = {f"kernel.{suffix}": os.path.join(folder, f"kernel.{suffix}") for suffix in contents}
        for path, content in zip(paths.values(), contents.values(), strict=True):
            Path(path).write_bytes(content)
        kernel = CompiledKernel(specialisation.source, paths, key)
    kernel._specialisation = specialisation
    return kernel


def launchable_elsewhere(specialisation: Specialisation, values: Any) -> tuple[Specialisation, tuple[Any, ...]]:
    """Only what Triton's launcher reads, so that it pickles. Constants are in the code already."""

    def without_constants(kinds: Any, given: Any) -> Any:
        if isinstance(kinds, tuple):
            return tuple(map(without_constants, kinds, given))
        return None if kinds == "constexpr" else given

    source = specialisation.source
    function = SimpleNamespace(arg_names=source.fn.arg_names)
    stand_in = SimpleNamespace(fn=function, signature=source.signature, constants=dict.fromkeys(source.constants))
    return replace(specialisation, source=stand_in), without_constants(tuple(source.signature.values()), values)


def load_on_device(kernel: Any) -> None:
    """Raises `OutOfResources` where the kernel does not fit."""
    kernel._init_handles()


def launch_on_device(kernel: Any, grid: tuple[int, ...], arguments: tuple[Any, ...], hooks: bool) -> None:
    stream = driver.active.get_current_stream(driver.active.get_current_device())
    launcher = _kernel_run.fget(kernel)
    observers = (None, None, None)
    if hooks:
        details = kernel.launch_metadata(grid, stream, *arguments)
        observers = (details, knobs.runtime.launch_enter_hook, knobs.runtime.launch_exit_hook)
    launcher(*grid, stream, kernel.function, kernel.packed_metadata, *observers, *arguments)


@contextmanager
def loading_without_device(describe: Callable[[Any], tuple[int, int]]) -> Iterator[None]:
    """Make loading a kernel only fill in its register count and scratch dwords, which `describe` gives."""

    def load(kernel: Any) -> None:
        kernel.n_regs, kernel.n_spills = describe(kernel)
        kernel.n_max_threads = kernel.metadata.num_warps * kernel.metadata.warp_size

    with patched(CompiledKernel, _init_handles=load):
        yield


# The autotuner


@contextmanager
def tuning_with(tuner: Any, bench: Callable[..., list[float]], choices: dict[Any, Any] | None) -> Iterator[Any]:
    """Let `bench` rate the tuner's configs, and yield Triton's own way to do it.

    With `choices`, what the tuner picks is kept there and reaches neither its own cache nor the disk.
    """
    apart = {} if choices is None else {"cache": choices, "cache_results": False}
    own = tuner._bench
    with patched(tuner, _bench=bench, **apart):
        yield own


def bench_on(tuner: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any], config: Any, timer: Any | None) -> Any:
    """Triton's benchmark of one config, hooks and all, on other arguments than those being tuned."""
    stand_in = {} if timer is None else {"do_bench": timer}
    with patched(tuner, nargs=dict(zip(tuner.arg_names, args, strict=False)), **stand_in):
        return Autotuner._bench(tuner, *args, config=config, **kwargs)


def forget_choices(tuner: Any) -> None:
    """For a copy of an autotuner. Its default hooks keep their state in the original, so they are made anew."""
    pruning = {
        "perf_model": tuner.perf_model,
        "top_k": tuner.configs_top_k,
        "early_config_prune": tuner.early_config_prune,
    }
    Autotuner.__init__(
        tuner,
        tuner.fn,
        tuner.arg_names,
        list(tuner.configs),
        tuner.keys,
        tuner.reset_to_zero,
        tuner.restore_value,
        pre_hook=tuner.pre_hook if tuner.user_defined_pre_hook else None,
        post_hook=tuner.post_hook if tuner.user_defined_post_hook else None,
        prune_configs_by=pruning,
        do_bench=tuner._do_bench,
        cache_results=tuner.cache_results,
    )


def pruned_configs(tuner: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> list[Any]:
    if len(tuner.configs) == 1:
        return list(tuner.configs)
    with patched(tuner, nargs=dict(zip(tuner.arg_names, args, strict=False))):
        return list(tuner.prune_configs(dict(kwargs)))


def device_utilities(properties: Mapping[str, Any]) -> Any:
    """The `utils` of a driver with these device properties."""
    return SimpleNamespace(get_device_properties=lambda device: dict(properties))
