"""Turns a function into the `code` of a `python` node.

Source, unlike a pickle, can be read in the manifest, and runs on whichever Python the drone's image has.
"""

import ast
import builtins
import inspect
import symtable
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import NoReturn

from graphfarm.compose.errors import GraphError

_LONGEST_VALUE = 100_000  # characters: a manifest is no place for data
_SCALARS = (type(None), bool, int, str, bytes)
_SPELT_BY_REPR = {"datetime": ("date", "timedelta"), "decimal": ("Decimal",)}


def code_of(function: object, inputs: int) -> str:
    if not isinstance(function, FunctionType):
        raise GraphError(f"function takes a function made by def, or 'module:name', not a {type(function).__name__}")
    module = _Module(function)
    module.bind("process", function)
    parameters = inspect.signature(function).parameters.values()
    try:
        inspect.Signature([each for each in parameters if each.kind is not each.KEYWORD_ONLY]).bind(*range(inputs))
    except TypeError:
        module.refuse(f"it needs one argument for each of its {inputs} inputs, and the Graph's parameters after a *")
    return module.text()


class _Module:
    """The function, and all that it names."""

    def __init__(self, root: FunctionType) -> None:
        self._root = root
        self._values: dict[str, object] = {}
        self._imports: set[str] = set()
        self._constants: list[str] = []
        self._functions: list[str] = []

    def text(self) -> str:
        parts = ["\n".join(sorted(self._imports)), "\n".join(self._constants), *self._functions]
        return "\n\n".join(filter(None, parts)) + "\n"

    def refuse(self, reason: str) -> NoReturn:
        raise GraphError(f"the function '{self._root.__name__}' cannot be sent to a drone: {reason}") from None

    def bind(self, name: str, value: object) -> None:
        if name in self._values:
            if self._values[name] is not value:
                self.refuse(f"'{name}' would stand for two different things; rename one")
            return
        self._values[name] = value
        if name in vars(builtins) and vars(builtins)[name] is value:
            return
        if isinstance(value, ModuleType):
            self._imports.add(f"import {value.__name__}" + ("" if name == value.__name__ else f" as {name}"))
        elif isinstance(value, FunctionType) and value.__globals__ is self._root.__globals__:
            self._define(name, value)
        elif home := self._home(name, value):
            self._imports.add(f"from {home[0]} import {home[1]}" + ("" if name == home[1] else f" as {name}"))
        else:
            self._constants.append(f"{name} = {self._spell(name, value)}")

    def _home(self, name: str, value: object) -> tuple[str, str] | None:
        """Where a drone can import it."""
        module, own = getattr(value, "__module__", None), getattr(value, "__name__", name)
        is_foreign = isinstance(module, str) and module not in ("__main__", self._root.__globals__.get("__name__"))
        is_there = is_foreign and callable(value) and getattr(sys.modules.get(str(module)), own, None) is value
        return (str(module), own) if is_there else None

    def _define(self, name: str, function: FunctionType) -> None:
        tree = self._parse(function)
        # Defaults were worked out when it was defined, and annotations may name what only a type checker knows.
        arguments, keywords = tree.args, function.__kwdefaults__ or {}
        arguments.defaults = [self._default(function, value) for value in function.__defaults__ or ()]
        arguments.kw_defaults = [
            self._default(function, keywords[each.arg]) if each.arg in keywords else None
            for each in arguments.kwonlyargs
        ]
        tree.name, tree.returns = name, None
        for each in ast.iter_child_nodes(arguments):
            if isinstance(each, ast.arg):
                each.annotation = None
        source, known = ast.unparse(tree), vars(builtins) | function.__globals__
        for cell_name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            known.pop(cell_name, None)
            with suppress(ValueError):  # it has no value yet
                known[cell_name] = cell.cell_contents
        for used in sorted(set(self._outer_names(source)) - {"__name__", "__class__"}):
            if used not in known:
                self.refuse(f"it uses '{used}', which is not defined yet")
            self.bind(used, known[used])
        # `import a.b` binds only `a`.
        for path in (ast.unparse(each) for each in ast.walk(tree) if isinstance(each, ast.Attribute)):
            first, _, rest = path.partition(".")
            if isinstance(found := self._values.get(first), ModuleType) and f"{found.__name__}.{rest}" in sys.modules:
                self._imports.add(f"__import__('{found.__name__}.{rest}')")
        self._functions.append(source)

    def _parse(self, function: FunctionType) -> ast.FunctionDef:
        name = function.__code__.co_name
        if name == "<lambda>":
            self.refuse("a lambda has no source of its own; write it with def")
        try:
            source = inspect.getsource(function.__code__)
            # Dedenting would change its strings of several lines.
            tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source).body[0]
        except (OSError, SyntaxError, IndexError):
            self.refuse(f"Python has not kept the source of '{name}'; put it in a file, or give its text as code")
        tree = tree.body[0] if isinstance(tree, ast.If) else tree
        if isinstance(tree, ast.AsyncFunctionDef):
            self.refuse(f"'{name}' is async")
        if not isinstance(tree, ast.FunctionDef) or tree.name != name:
            self.refuse(f"the file of '{name}' has changed since it was loaded")
        if tree.decorator_list or hasattr(function, "__wrapped__"):
            self.refuse(f"'{function.__name__}' has a decorator; apply that inside the function")
        return tree

    def _outer_names(self, source: str) -> Iterator[str]:
        reason = "with global or nonlocal, it would change only a drone's copy; return the value as rows"
        try:
            scopes = symtable.symtable(source, "<code>", "exec").get_children()
        except SyntaxError:  # a nonlocal that is outside it
            self.refuse(reason)
        for scope in scopes:
            scopes.extend(scope.get_children())
            for symbol in scope.get_symbols():
                if symbol.is_declared_global():
                    self.refuse(reason)
                if symbol.is_global() and not symbol.is_local():
                    yield symbol.get_name()

    def _default(self, function: FunctionType, value: object) -> ast.expr:
        return ast.parse(self._spell(f"a default of {function.__name__}", value), mode="eval").body

    def _spell(self, name: str, value: object) -> str:
        try:
            text = _spell(value)
        except (TypeError, RecursionError) as error:
            what = error if isinstance(error, TypeError) else "value that holds itself"
            self.refuse(f"'{name}' is outside it, and holds a {what}; make that inside the function")
        if len(text) > _LONGEST_VALUE:
            self.refuse(f"'{name}' is longer than {_LONGEST_VALUE:,} characters; put it in a file, and read that")
        return text


def _spell(value: object) -> str:
    """An expression for an equal value of the same type. Raises TypeError with the name of a type that has none."""
    kind = type(value)
    if kind in _SCALARS:
        return repr(value)
    if kind is float:
        return repr(value) if repr(value)[-1].isdigit() else f"float('{value}')"
    if kind.__name__ in _SPELT_BY_REPR.get(kind.__module__, ()):
        return f"__import__('{kind.__module__}').{repr(value).removeprefix(f'{kind.__module__}.')}"
    if isinstance(value, dict) and kind is dict:
        return "{" + ", ".join(f"{_spell(key)}: {_spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple) and kind in (list, tuple):
        items = ", ".join(map(_spell, value))
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, set | frozenset) and kind in (set, frozenset):
        return f"{kind.__name__}([{', '.join(sorted(map(_spell, value)))}])"  # sorted, so that a manifest is stable
    raise TypeError("class" if isinstance(value, type) else kind.__name__)
