"""Sends a NumPy function to the workers, with the user's modules that lie beside it."""

import inspect
import modulefinder
import sys
import sysconfig
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType

import cloudpickle

from msdump._cluster.tree import Tree
from msdump._errors import MsdumpError
from msdump._replay.model import Model, split_model
from msdump._sources.found import is_file


def add_model_file(tree: Tree, spec: str) -> None:
    file = Path(split_model(spec)[0]).absolute()
    tree.add_file(file)
    finder = modulefinder.ModuleFinder([str(file.parent)])
    # The worker reports a mistake in the code as a replay on this machine would. This search runs none of it.
    with suppress(Exception):
        finder.run_script(str(file))
    paths = [Path(name) for module in finder.modules.values() if (name := vars(module)["__file__"])]
    # The search does not enter a folder that has no __init__.py.
    paths += [file.parent / f"{name.replace('.', '/')}.py" for name in vars(finder)["badmodules"]]
    for path in filter(is_file, paths):
        tree.add_file(path)


def pickled_model(model: Model) -> bytes:
    """Pickle would only name a function of the user's own module, and a worker does not have that module."""
    with ExitStack() as registered:
        for module in _modules_beside(model):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(model))
        except Exception as error:
            raise MsdumpError(
                f'cannot send {model!r} to the workers ({error}): put it in a file, and give "FILE.py:FUNCTION"'
            ) from error


def _modules_beside(model: Model) -> list[ModuleType]:
    """Installed libraries are left out, since the workers need their own."""
    function = inspect.unwrap(getattr(model, "func", model))
    home = sys.modules.get(getattr(function, "__module__", None) or "")
    folder = Path(getattr(home, "__file__", None) or "notebook").absolute().parent

    def is_users(name: str, module: ModuleType) -> bool:
        path = Path(vars(module).get("__file__") or "")
        is_installed = path.is_relative_to(sysconfig.get_path("stdlib"))
        is_installed |= not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        is_named = module.__name__ == name and name.partition(".")[0] != "msdump"
        return is_named and path.suffix == ".py" and path.is_relative_to(folder) and not is_installed

    modules = list(sys.modules.items())
    return [module for name, module in modules if type(module) is ModuleType and is_users(name, module)]
