"""Specialisation and options → binary, with each stage run once for all the variants that share it."""

import base64
import linecache
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ..locations import CELL, escape_ir_path
from ..options import STOCK
from . import cache, llvm, pool, triton_api
from .binary import Binary, parse_assembly
from .passes import PASSES, Context
from .triton_api import Specialisation

_CACHE_FORMAT = 1


class Compiler:
    """Compiles in the background. `cancel` stops what is under way."""

    def __init__(self, cell_file: str | None = None) -> None:
        self._cell_file = cell_file
        self._builds: dict[tuple[Any, ...], Future[Binary]] = {}
        self._stages: dict[str, Future[dict[str, Any]]] = {}
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        # More threads than workers, since some wait for a stage that another has started.
        self._threads = ThreadPoolExecutor(2 * pool.SIZE, thread_name_prefix="amdsched")

    def submit(self, specialisation: Specialisation, options: Mapping[str, str] = STOCK) -> Future[Binary]:
        """Run the front end now, which raises Triton's own errors, and queue the rest."""
        key = (specialisation.key, *options.items())
        if key not in self._builds:
            source = self._front_end(specialisation)
            self._builds[key] = self._threads.submit(
                self._build, specialisation, source, options, triton_api.environment()
            )
        return self._builds[key]

    def cancel(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        pool.POOL.cancel(self._cancelled)

    def _front_end(self, specialisation: Specialisation) -> str:
        try:
            source = specialisation.mlir
        except Exception as error:
            for each, file, line in triton_api.error_places(error):
                place = f"line {line} of {'the cell' if file == self._cell_file else file}"
                each.message = f"at {place}:\n{each.message.partition(chr(10))[2]}"
            raise
        return source.replace(f'"{escape_ir_path(self._cell_file)}":', f'"{CELL}":') if self._cell_file else source

    def _build(
        self, specialisation: Specialisation, source: str, options: Mapping[str, str], environment: dict[str, str]
    ) -> Binary:
        common = {"arch": specialisation.arch, "options": dict(vars(specialisation.options))}

        def generate(llir: str) -> dict[str, Any]:
            return self._stage("generate", {"llir": llir, **common}, environment)

        lowered = self._stage("lower", {"mlir": source, "gluon": specialisation.is_gluon, **common}, environment)
        llir = stock_llir = lowered["ir"]["llir"]
        declined = []
        if changes := {name: value for name, value in options.items() if value != STOCK[name]}:
            context = Context(
                llvm.Module(llir),
                lowered["ir"]["ttir"],
                self._source_line,
                stock=lambda: parse_assembly(generate(stock_llir)["amdgcn"]),
            )
            for name, apply in PASSES.items():
                if name in changes:
                    apply(context, changes[name])
            llir, declined = str(context.module), context.declined
        code = generate(llir)
        return Binary(
            specialisation,
            {**lowered["ir"], "llir": llir, "amdgcn": code["amdgcn"]},
            base64.b64decode(code["hsaco"]),
            {**lowered["metadata"], "name": code["name"]},
            stock_llir,
            tuple(declined),
        )

    def _source_line(self, file: str, number: int) -> str:
        return linecache.getline(self._cell_file if file == CELL and self._cell_file else file, number)

    def _stage(self, stage: str, inputs: dict[str, Any], environment: dict[str, str]) -> dict[str, Any]:
        libraries = [triton_api.file_stamp(path) for _, path in inputs["options"]["extern_libs"]]
        key = cache.key(_CACHE_FORMAT, triton_api.identity(), libraries, environment, stage, inputs)
        ours: Future[dict[str, Any]] = Future()
        with self._lock:
            future = self._stages.setdefault(key, ours)
        if future is ours:
            try:
                if (entry := cache.read(key)) is None:
                    entry = pool.POOL.run(stage, inputs, environment, self._cancelled)
                    cache.write(key, entry)
                ours.set_result(entry)
            except BaseException as error:
                ours.set_exception(error)
        return future.result()
