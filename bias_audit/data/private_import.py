"""Load one module of a large package without running the package's `__init__` files.

`import nltk` takes two seconds, nearly all of them for parts that tokenising does not need.
"""

import builtins
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any


class PrivateImporter:
    """Keeps a package's modules to itself, so `sys.modules` and a later `import` are unaffected."""

    def __init__(self, package: str) -> None:
        spec = find_spec(package)
        if spec is None:
            raise ModuleNotFoundError(f"No module named {package!r}", name=package)
        self.package, self.modules = package, {package: module_from_spec(spec)}

    def load(self, name: str) -> ModuleType:
        if name not in self.modules:
            outer, _, inner = name.rpartition(".")
            parent = self.load(outer)
            spec = PathFinder.find_spec(name, parent.__path__)
            if spec is None or spec.loader is None:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            module = self.modules[name] = module_from_spec(spec)
            setattr(parent, inner, module)
            if not spec.submodule_search_locations:
                vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
                spec.loader.exec_module(module)
        return self.modules[name]

    def _import(
        self,
        name: str,
        global_names: Any = None,
        local_names: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """What the `import` statements in the private modules call."""
        if level or name.partition(".")[0] != self.package:
            return builtins.__import__(name, global_names, local_names, fromlist, level)
        module = self.load(name)
        for member in fromlist or ():
            if hasattr(module, "__path__") and not hasattr(module, member):
                self.load(f"{name}.{member}")
        return module if fromlist else self.modules[self.package]
