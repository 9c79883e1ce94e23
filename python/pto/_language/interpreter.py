"""Runs a kernel's Python, so that its ops are written.

Python itself runs expressions and simple statements. Only the statements that branch, loop or leave
are interpreted, since they may depend on what is known when the kernel runs.
"""

import __future__

import ast
import contextlib
import copy
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

from .. import ops
from .._diagnostics import Error
from . import control, expressions
from .control import Lost, Variables
from .ir import Value
from .places import SCOPE_MARK

_STEP = "__pto_step__"
_RESULT = "the result"


class _Exit(Exception):
    """A `return`, `break` or `continue` on its way out."""

    def __init__(self, kind: type[ast.stmt]) -> None:
        self.kind = kind


def parse(function: FunctionType) -> ast.FunctionDef | None:
    """None if Python has not kept the source, as for standard input."""
    try:
        lines, first = inspect.getsourcelines(function.__code__)
        # Removing the indentation would shift the columns.
        is_indented = lines[0][:1].isspace()
        module = ast.parse("if 1:\n" * is_indented + "".join(lines))
    except (OSError, SyntaxError):
        return None
    ast.increment_lineno(module, first - 1 - is_indented)
    definition = getattr(module.body[0], "body")[0] if is_indented else module.body[0]
    if not isinstance(definition, ast.FunctionDef) or definition.name != function.__code__.co_name:
        return None
    expressions.rewrite(definition)
    return definition


def _walk(nodes: Sequence[ast.AST], skipped: tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """The nodes of one scope, without what is inside those that are `skipped`."""
    for node in nodes:
        yield node
        if not isinstance(node, (ast.FunctionDef, ast.Lambda, ast.comprehension, *skipped)):
            yield from _walk(list(ast.iter_child_nodes(node)), skipped)


def _find_assigned(nodes: Sequence[ast.AST]) -> list[str]:
    names: dict[str, None] = {}
    for node in _walk(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names[node.id] = None
        elif isinstance(node, ast.FunctionDef):
            names[node.name] = None
    return list(names)


def _may_leave(node: ast.If) -> bool:
    return any(isinstance(each, ast.Return) for each in _walk([node])) or any(
        isinstance(each, (ast.Break, ast.Continue)) for each in _walk([node], (ast.For, ast.While))
    )


@functools.lru_cache(maxsize=4096)
def _compile(node: ast.expr | ast.stmt, file: str, is_step: bool) -> CodeType:
    """The code of `node`, or of a call of `_STEP` that stands in its place."""
    tree: ast.Expression | ast.Module
    if is_step:
        call = ast.Call(ast.Name(_STEP, ast.Load()), [], [])
        tree = ast.fix_missing_locations(ast.Expression(ast.copy_location(call, node)))
    else:
        tree = ast.Expression(node) if isinstance(node, ast.expr) else ast.Module([node], [])
    mode = "eval" if isinstance(tree, ast.Expression) else "exec"
    code: CodeType = compile(tree, file, mode, __future__.annotations.compiler_flag, True)
    return code


def call(
    definition: ast.FunctionDef, file: str, outer: dict[str, Any], arguments: dict[str, Any]
) -> Any:
    """Runs a function's body, in which the names of `outer` are in reach."""
    local = set(_find_assigned(definition.body))
    scope = {name: value for name, value in outer.items() if name not in local}
    scope.update({**arguments, SCOPE_MARK: expressions, _RESULT: None})
    return _Activation(scope, file, [*arguments, *local]).run_function(definition)


class _Activation:
    def __init__(self, scope: dict[str, Any], file: str, local: list[str]) -> None:
        # All names are the globals of the code that runs, so that lambdas see them too.
        self._scope = scope
        self._file = file
        self._local = local
        self._lost: dict[str, Lost] = {}

    def run_function(self, definition: ast.FunctionDef) -> Any:
        self._run_body(definition.body, ast.Return)
        if _RESULT not in self._scope:
            reason = self._lost[_RESULT].reason
            self._at(definition, functools.partial(self._fail, f"the result {reason}"))
        return self._scope[_RESULT]

    def _fail(self, message: str) -> None:
        raise Error(message)

    # Variables

    def _save(self, names: Sequence[str]) -> Variables:
        known = {**self._lost, **{n: self._scope[n] for n in names if n in self._scope}}
        return {name: known[name] for name in names if name in known}

    def _restore(self, names: Sequence[str], variables: Variables) -> None:
        for name in names:
            self._scope.pop(name, None)
            self._lost.pop(name, None)
            if name in variables:
                value = variables[name]
                (self._lost if isinstance(value, Lost) else self._scope)[name] = value

    @contextlib.contextmanager
    def _forbid_changes_in_place(self) -> Iterator[None]:
        """The body of a loop or branch runs here once, however often it does in the kernel."""
        found = ((name, self._scope.get(name)) for name in self._local)
        containers = {name: each for name, each in found if isinstance(each, (list, dict, set))}
        before = {name: _list_contents(each) for name, each in containers.items()}
        yield
        for name, container in containers.items():
            if list(map(id, _list_contents(container))) != list(map(id, before[name])):
                raise Error(
                    f"'{name}' is changed in place inside this statement, which is decided when "
                    "the kernel runs; assign a new one to it, or loop over pto.static_range"
                )

    # Python's part

    def _evaluate(self, node: ast.expr | ast.stmt) -> Any:
        try:
            return eval(_compile(node, self._file, False), self._scope)
        except NameError as error:
            if error.name not in self._lost:
                raise
            message = f"'{error.name}' {self._lost[error.name].reason}"
            raise Error(message).with_traceback(error.__traceback__) from None

    def _at(self, node: ast.stmt, step: Callable[[], Any]) -> Any:
        """Calls `step` from a frame at `node`, where its ops and errors then are located."""
        self._scope[_STEP] = step
        return eval(_compile(node, self._file, True), self._scope)

    def _assign(self, target: ast.expr, value: object) -> None:
        self._scope[_STEP] = value
        self._evaluate(_make_assignment(target))

    # Statements

    def _run_body(self, statements: Sequence[ast.stmt], exit: type[ast.stmt]) -> None:
        """Runs all of a function, or of a loop's trip, which `exit` ends."""
        try:
            self._run(statements, exit)
        except _Exit as taken:
            if taken.kind is not exit:
                word = taken.kind.__name__.lower()
                raise Error(
                    f"'{word}' cannot leave a loop that is decided when the kernel runs; put its "
                    "condition in a 'while'"
                ) from None

    def _run(self, statements: Sequence[ast.stmt], exit: type[ast.stmt] | None = None) -> None:
        """If `exit` is given, nothing follows the statements before where it leads."""
        pending = list(reversed(statements))
        while pending:
            node = pending.pop()
            if not isinstance(node, ast.If):
                self._run_statement(node)
                continue
            condition = self._evaluate(node.test)
            if not isinstance(condition, Value):
                pending += reversed(node.body if condition else node.orelse)
            elif exit and _may_leave(node):
                # What follows becomes a part of each side, and so is skipped by one that leaves.
                rest, pending = pending[::-1], []
                sides = [*node.body, *rest], [*node.orelse, *rest]
                self._at(node, functools.partial(self._branch, condition, sides, exit))
            else:
                sides = node.body, node.orelse
                self._at(node, functools.partial(self._branch, condition, sides, None))

    def _run_statement(self, node: ast.stmt) -> None:
        match node:
            case ast.For():
                self._at(node, functools.partial(self._run_for, node))
            case ast.While():
                self._at(node, functools.partial(self._run_while, node))
            case ast.With():
                self._at(node, functools.partial(self._run_with, node))
            case ast.Assert():
                self._at(node, functools.partial(self._run_assert, node))
            case ast.FunctionDef(decorator_list=[]):
                self._define(node)
            case ast.Return(value):
                self._scope[_RESULT] = value and self._evaluate(value)
                raise _Exit(ast.Return)
            case ast.Break() | ast.Continue():
                raise _Exit(type(node))
            case ast.Global() | ast.Nonlocal():
                self._at(node, lambda: self._fail("a kernel cannot assign to an outer variable"))
            case _:
                self._evaluate(node)

    def _branch(
        self, condition: Value, sides: Sequence[Sequence[ast.stmt]], exit: type[ast.stmt] | None
    ) -> None:
        names = [_RESULT] if exit is ast.Return else _find_assigned([*sides[0], *sides[1]])
        all_names = [*self._local, _RESULT]
        before = self._save(all_names)

        def run(statements: Sequence[ast.stmt]) -> Variables:
            self._restore(all_names, before)
            if exit:
                self._run_body(statements, exit)
                return self._save(names)
            try:
                self._run(statements)
            except _Exit as taken:
                raise Error(
                    f"'{taken.kind.__name__.lower()}' cannot leave a 'with' or an unrolled loop "
                    "on a condition that is known only when the kernel runs"
                ) from None
            return self._save(names)

        with self._forbid_changes_in_place():
            after = control.branch(condition, [functools.partial(run, side) for side in sides])
        self._restore(names, after)

    def _run_for(self, node: ast.For) -> None:
        source = node.iter
        if not isinstance(source, ast.Call) or not isinstance(source.func, ast.Name):
            return self._unroll(node)
        if self._evaluate(source.func) is not range or source.keywords:
            return self._unroll(node)

        bounds = self._evaluate(_make_tuple(source))
        counter = _find_assigned([node.target])
        names = [name for name in _find_assigned(node.body) if name not in counter]

        def trip(variables: Variables, value: Value) -> Variables:
            self._restore(names, variables)
            self._assign(node.target, value)
            self._run_body(node.body, ast.Continue)
            return self._save(names)

        with self._forbid_changes_in_place():
            self._restore(names, control.count(bounds, self._save(names), trip))
        self._restore(
            counter, dict.fromkeys(counter, Lost("is the counter of a loop that has ended"))
        )
        self._run(node.orelse)

    def _unroll(self, node: ast.For) -> None:
        for item in self._evaluate(node.iter):
            self._assign(node.target, item)
            try:
                self._run(node.body)
            except _Exit as taken:
                if taken.kind is ast.Break:
                    return
                if taken.kind is ast.Return:
                    raise
        self._run(node.orelse)

    def _run_while(self, node: ast.While) -> None:
        if _find_assigned([node.test]):
            raise Error("the condition of a 'while' cannot assign to a variable")
        names = _find_assigned(node.body)

        def test(variables: Variables) -> Any:
            self._restore(names, variables)
            return self._evaluate(node.test)

        def trip(variables: Variables) -> Variables:
            self._restore(names, variables)
            self._run_body(node.body, ast.Continue)
            return self._save(names)

        with self._forbid_changes_in_place():
            self._restore(names, control.repeat(self._save(names), test, trip))
        self._run(node.orelse)

    def _run_with(self, node: ast.With) -> None:
        taken = None
        with contextlib.ExitStack() as stack:
            for item in node.items:
                entered = stack.enter_context(self._evaluate(item.context_expr))
                if item.optional_vars:
                    self._assign(item.optional_vars, entered)
            # To the context, leaving is no exception.
            try:
                self._run(node.body)
            except _Exit as exit:
                taken = exit
        if taken:
            raise taken

    def _run_assert(self, node: ast.Assert) -> None:
        condition = self._evaluate(node.test)
        if isinstance(condition, Value):
            ops.assume(expressions.overload(bool)(condition))
        elif not condition:
            detail = f": {self._evaluate(node.msg)}" if node.msg else ""
            raise Error("the assertion is false" + detail)

    def _define(self, node: ast.FunctionDef) -> None:
        """A function inside a kernel is interpreted too."""
        self._evaluate(_make_stub(node))
        signature = inspect.signature(self._scope[node.name])

        def function(*args: Any, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            return call(node, self._file, self._scope, bound.arguments)

        self._scope[node.name] = function


def _list_contents(container: Any) -> list[object]:
    items = [*container, *container.values()] if isinstance(container, dict) else list(container)
    nested = (item for item in items if isinstance(item, (list, dict, set, tuple)))
    return items + [part for item in nested for part in _list_contents(item)]


@functools.lru_cache(maxsize=1024)
def _make_assignment(target: ast.expr) -> ast.stmt:
    assignment = ast.Assign([target], ast.Name(_STEP, ast.Load()), lineno=target.lineno)
    return ast.fix_missing_locations(ast.copy_location(assignment, target))


@functools.lru_cache(maxsize=1024)
def _make_tuple(call: ast.Call) -> ast.expr:
    return ast.copy_location(ast.Tuple(call.args, ast.Load()), call)


@functools.lru_cache(maxsize=1024)
def _make_stub(definition: ast.FunctionDef) -> ast.stmt:
    """Evaluates the defaults, and gives the signature."""
    stub = copy.copy(definition)
    stub.body = [ast.copy_location(ast.Pass(), definition)]
    return stub
