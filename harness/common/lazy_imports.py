"""Importing only the used parts of a library whose packages re-export all that they hold."""

import ast
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType


def import_lazily(library: str) -> None:
    """Call it before the library is imported. Its `__init__` files must only gather names."""
    if (finder := _Finder(library)) not in sys.meta_path:
        sys.meta_path.insert(0, finder)


@dataclass(frozen=True)
class _Finder:
    library: str

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != self.library:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PackageLoader(name, spec.loader.path)
        return spec


class _PackageLoader(SourceFileLoader):
    """Follows one import of `__init__` for each name asked for. Any other name runs it whole."""

    def exec_module(self, module: ModuleType) -> None:
        names, run_whole = vars(module), super().exec_module
        exports = cache(self._exports)

        def find(name: str) -> object:
            if name.startswith("__") and name not in ("__all__", "__version__"):
                # Debuggers and `inspect` try such names on every module.
                raise AttributeError(name)
            if name in exports():
                source, original = exports()[name]
                names[name] = getattr(import_module(source, self.name), original)
            elif find_spec(f"{self.name}.{name}"):
                names[name] = import_module(f"{self.name}.{name}")
            else:
                names.pop("__getattr__", None)
                run_whole(module)
            return getattr(module, name)

        names["__getattr__"] = find

    def _exports(self) -> dict[str, tuple[str, str]]:
        """The module that each name comes from, and its name there."""
        return {
            alias.asname or alias.name: ("." * line.level + line.module, alias.name)
            for line in ast.parse(self.get_data(self.path)).body
            if isinstance(line, ast.ImportFrom) and line.module
            for alias in line.names
        }
