"""Fingerprints of the code that a function can reach, wherever it lives.

From the function's own statement, each name that is read is followed to the statements that bind it, across imports.
Comments, docstrings and code that is not reached do not count. An installed library counts by its version.
"""

import ast
import inspect
import symtable
import sys
import sysconfig
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from han2han_assets.storage.files import FileDigest, fingerprint

_EVERYTHING = "*"
_INSTALLED = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_REFERRING = (ast.Name, ast.Attribute, ast.Import, ast.ImportFrom)

Reference = tuple[str, str]  # a module, and a name in it


@cache
def code_of(function: Callable[..., Any]) -> str:
    """Return the fingerprint of a function or class, and of the values that it closes over."""
    if isinstance(function, partial):
        return fingerprint(code_of(function.func), _plain([*function.args, *function.keywords.values()]))
    function = inspect.unwrap(function, stop=inspect.isfunction)  # a decorator's own function counts too
    home = function.__globals__["__name__"] if inspect.isfunction(function) else function.__module__
    own = {__name__.partition(".")[0], home.partition(".")[0]}
    closure = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    module = _module(home)
    roots = module.statements_of(function) if module else []
    found, seen = {statement.digest for statement in roots}, set[Reference]()
    waiting = [reference for statement in roots for reference in statement.references]
    while waiting:
        name, attribute = reference = waiting.pop()
        if reference in seen:
            continue
        seen.add(reference)
        if (top := name.partition(".")[0]) not in own and _is_library(top):
            found.add(f"{name}:{attribute} {_version_of(top)}")
        elif module := _module(name):
            statements = module.statements_binding(attribute)
            waiting += module.passed_on(attribute)
            found.update(statement.digest for statement in statements)
            waiting += [reference for statement in statements for reference in statement.references]
    values = _plain([value for value in closure if value is not function])
    return fingerprint(unicodedata.unidata_version, sorted(found), values)


def _plain(values: list[Any]) -> list[str]:
    return [code_of(each) if inspect.isfunction(inspect.unwrap(each)) else repr(each) for each in values]


@dataclass(eq=False)
class _Statement:
    module: "_Module"
    node: ast.stmt
    decorated: bool = True  # a stage's decorator reaches the whole dataset, but decides none of its rows

    @cached_property
    def digest(self) -> str:
        shape = [
            type(item).__name__ if isinstance(item, ast.AST) else len(item) if isinstance(item, list) else repr(item)
            for item in self._items
        ]
        data = self.module.data if "__file__" in self._source else None
        return fingerprint(self.module.name, shape, self.references, data)

    @cached_property
    def references(self) -> list[Reference]:
        nodes = [item for item in self._items if isinstance(item, _REFERRING)]
        imports = self.module.imports | dict(self.module.imported_by(nodes))
        read = set(_globals_in(symtable.symtable(self._source, "", "exec"))) | (imports.keys() - self.module.imports)
        attributes = {id(node.value): node.attr for node in nodes if isinstance(node, ast.Attribute)}
        found = []
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in read:
                module, name = imports.get(node.id, (self.module.name, node.id))
                attribute = attributes.get(id(node), _EVERYTHING)
                found += [(module, name), (f"{module}.{name}", attribute)] if name else [(module, attribute)]
        return list(dict.fromkeys(found))

    @cached_property
    def _items(self) -> list[Any]:
        """The syntax tree's nodes, lists and values, level by level."""
        items: list[Any] = [self.node]
        for item in items:
            if isinstance(item, _DEFINITIONS):
                fields = vars(item) | {"body": [line for line in item.body if not _is_docstring(line)]}
                fields |= {} if self.decorated or item is not self.node else {"decorator_list": []}
                items += [fields[name] for name in item._fields]
            elif isinstance(item, ast.AST):
                items += [getattr(item, name) for name in item._fields]
            elif isinstance(item, list):
                items += item
        return items

    @cached_property
    def _source(self) -> str:
        decorators = getattr(self.node, "decorator_list", ()) if self.decorated else ()
        first = min(node.lineno for node in (self.node, *decorators))
        return "\n".join(self.module.lines[first - 1 : self.node.end_lineno])


class _Module:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self.package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        self.lines = path.read_text("utf-8-sig").split("\n")
        nodes = [node for node in ast.parse("\n".join(self.lines)).body if not _is_docstring(node)]
        imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        self.imports = dict(self.imported_by(imports))
        self.statements = [_Statement(self, node) for node in nodes if node not in imports]
        self._binding: dict[str, list[_Statement]] = defaultdict(list)
        for statement in self.statements:
            for bound in set(_bound_by(statement.node)):
                self._binding[bound].append(statement)

    def imported_by(self, nodes: Sequence[ast.AST]) -> Iterator[tuple[str, Reference]]:
        """Yield each name that the nodes import, and what it stands for: a whole module has the empty name."""
        for node in nodes:
            if isinstance(node, ast.Import):
                yield from ((alias.asname or alias.name.partition(".")[0], (alias.name, "")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), self.package)
                yield from ((alias.asname or alias.name, (origin, alias.name)) for alias in node.names)

    def statements_binding(self, name: str) -> list[_Statement]:
        return self.statements if name == _EVERYTHING else self._binding.get(name, [])

    def passed_on(self, name: str) -> list[Reference]:
        """Return where else a name of this module may come from, as the module imports it."""
        imported = (
            origin for each, origin in self.imports.items() if name in (each, _EVERYTHING) or each == _EVERYTHING
        )
        return [
            (module, name if attribute == _EVERYTHING else attribute or _EVERYTHING) for module, attribute in imported
        ]

    def statements_of(self, function: Callable[..., Any]) -> list[_Statement]:
        if not inspect.isfunction(function):
            return self.statements_binding(function.__name__)
        line = function.__code__.co_firstlineno
        node = next((each.node for each in self.statements if line <= (each.node.end_lineno or 0)), None)
        return [_Statement(self, node, decorated=False)] if node else []

    @cached_property
    def data(self) -> list[str]:
        """The digests of the package's `data` folder, for code that looks beside its own file."""
        files = sorted(self.path.parent.glob("data/**/*")) if self.package else []
        return [FileDigest.of(path).digest for path in files if path.is_file()]


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _bound_by(node: ast.AST) -> Iterator[str]:
    """Yield the names that a statement defines or may change."""
    if isinstance(node, _DEFINITIONS):
        yield node.name
        return
    target: ast.AST | None = node.value if isinstance(node, ast.Expr) else node
    if target is not node or isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        if isinstance(target, ast.Name):
            yield target.id
    if isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    for child in ast.iter_child_nodes(node):
        yield from _bound_by(child)


def _globals_in(scope: symtable.SymbolTable) -> Iterator[str]:
    at_top = scope.get_type() != "function"
    yield from (
        each.get_name() for each in scope.get_symbols() if each.is_referenced() and (at_top or each.is_global())
    )
    for child in scope.get_children():
        yield from _globals_in(child)


def _module(name: str) -> _Module | None:
    """Return a module's source as it was when this process first looked, unless it has been imported again."""
    return _parsed(name, sys.modules.get(name))


@cache
def _parsed(name: str, loaded: ModuleType | None) -> _Module | None:
    origin = getattr(loaded, "__file__", None)
    parent = name.rpartition(".")[0]
    if not loaded and (not parent or _is_package(parent)):
        origin = getattr(find_spec(name), "origin", None)
    return _Module(name, Path(origin)) if origin and origin.endswith(".py") and Path(origin).is_file() else None


def _is_package(name: str) -> bool:
    module = _module(name)
    return module.package == name if module else hasattr(sys.modules.get(name), "__path__")


@cache
def _is_library(top: str) -> bool:
    spec = None if top in sys.stdlib_module_names else find_spec(top)
    return not spec or (spec.origin or "").startswith(_INSTALLED)


@cache
def _version_of(top: str) -> str:
    try:
        return "" if top in sys.stdlib_module_names else f"{top} {version(top)}"
    except PackageNotFoundError:  # its distribution has another name
        return f"{top} {getattr(__import__(top), '__version__', '') if find_spec(top) else ''}"
