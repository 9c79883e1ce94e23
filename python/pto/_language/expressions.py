"""Rewrites the parts of Python's expressions that a class cannot overload.

`and`, `or`, `not`, `a if c else b`, chains of comparisons and some built-in functions become calls
of the functions here, which keep Python's meaning for constants.
"""

import ast
import functools
from collections.abc import Callable
from typing import Any

from .._diagnostics import Error
from . import scalars
from .control import choose as choose
from .ir import Value
from .places import SCOPE_MARK
from .scalars import Scalar


def both(left: Any, right: Callable[[], Any]) -> Any:
    return choose(left, right, lambda: False if isinstance(left, scalars.i1) else left)


def either(left: Any, right: Callable[[], Any]) -> Any:
    return choose(left, lambda: True if isinstance(left, scalars.i1) else left, right)


def negate(value: Any) -> Any:
    return ~scalars.i1(value) if isinstance(value, Scalar) else not value


def chain(
    left: Any, compare: Callable[[Any, Any], Any], right: Callable[[], Any], *rest: Any
) -> Any:
    value = right()
    holds = compare(left, value)
    return both(holds, lambda: chain(value, *rest)) if rest else holds


def _reduce(builtin: Any, pairwise: Callable[[Any, Any], Any], *args: Any, **kwargs: Any) -> Any:
    items = list(args[0]) if len(args) == 1 else args
    if kwargs or not any(isinstance(item, Value) for item in items):
        return builtin(items, **kwargs)
    return functools.reduce(pairwise, items)


def _convert(builtin: Any, dtype: scalars.DType, *args: Any, **kwargs: Any) -> Any:
    return dtype(*args) if args and isinstance(args[0], Value) else builtin(*args, **kwargs)


def _refuse_values(*args: Any, **kwargs: Any) -> None:
    if any(isinstance(each, Value) for each in args):
        raise Error("print shows constants; for the rest, use pto.print and pto.tprint")
    print(*args, **kwargs)


_BUILTINS: dict[Any, Callable[..., Any]] = {
    min: functools.partial(_reduce, min, scalars.minimum),
    max: functools.partial(_reduce, max, scalars.maximum),
    bool: functools.partial(_convert, bool, scalars.i1),
    int: functools.partial(_convert, int, scalars.index),
    float: functools.partial(_convert, float, scalars.f32),
    print: _refuse_values,
}


def overload(function: Any) -> Any:
    return next((ours for builtin, ours in _BUILTINS.items() if function is builtin), function)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(SCOPE_MARK, ast.Load()), name, ast.Load())
    return ast.Call(function, list(arguments), [])


def _lambda(body: ast.expr, *names: str) -> ast.expr:
    parameters = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
    return ast.Lambda(parameters, body)


class _Rewriter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        result = self._rewrite(self.generic_visit(node))
        return node if result is None else ast.copy_location(result, node)

    def _rewrite(self, node: ast.AST) -> ast.expr | None:
        match node:
            case ast.BoolOp(op, values):
                name = "both" if isinstance(op, ast.And) else "either"
                result = values[-1]
                for value in reversed(values[:-1]):
                    result = _call(name, value, _lambda(result))
                return result
            case ast.UnaryOp(ast.Not(), operand):
                return _call("negate", operand)
            case ast.IfExp(test, body, orelse):
                return _call("choose", test, _lambda(body), _lambda(orelse))
            case ast.Compare(left, ops, rights) if len(ops) > 1:
                links = []
                for each, right in zip(ops, rights):
                    test = ast.Compare(
                        ast.Name("a", ast.Load()), [each], [ast.Name("b", ast.Load())]
                    )
                    links += [_lambda(test, "a", "b"), _lambda(right)]
                return _call("chain", left, *links)
            case ast.Call(ast.Name(id=name) as function, args, keywords):
                if any(builtin.__name__ == name for builtin in _BUILTINS):
                    return ast.Call(_call("overload", function), args, keywords)
        return None


def rewrite(definition: ast.FunctionDef) -> None:
    _Rewriter().visit(definition)
    ast.fix_missing_locations(definition)
