R"""(Runs a callback when a module has been imported, without importing it."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class IngotImportWatcher:
    """Has the finders after it find a module, and adds the callbacks to their loader's work."""

    def __init__(self) -> None:
        self.callbacks: dict[str, list[Callable[[], None]]] = {}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.callbacks:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (each.find_spec(name, None) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, found), None)
        if spec is None or spec.loader is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_call(module: ModuleType) -> None:
            execute(module)
            for callback in self.callbacks.pop(module.__name__, []):
                callback()

        loader.exec_module = execute_and_call
        return spec


def when_imported(name: str, callback: Callable[[], None]) -> None:
    """For a module at the top level."""
    if sys.modules.get(name) is not None:
        callback()
        return
    # Every extension has its own copy of the class, and they share one watcher.
    watchers: list[Any] = [x for x in sys.meta_path if type(x).__name__ == "IngotImportWatcher"]
    if not watchers:
        watchers.append(IngotImportWatcher())
        sys.meta_path.insert(0, watchers[0])
    watchers[0].callbacks.setdefault(name, []).append(callback)


# )"""
