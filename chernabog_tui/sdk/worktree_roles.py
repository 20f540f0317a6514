"""Reads from a flow's source which of its roles get a worktree, so that it needn't run to tell."""

import ast
import inspect
import threading
from collections.abc import Callable

_PARSING = threading.Lock()
"""Repos load their recipes on threads, and Python 3.11 can fail to build two trees at once."""


def worktree_roles(function: Callable[..., object]) -> tuple[str, ...]:
    """Each role of a `session("role", tree)` in the function, or in one of its file that it names.

    A role that is computed, or named in another file, is checked only when its session is asked.
    """
    try:
        with _PARSING:
            lines, _ = inspect.findsource(function)
            module = ast.parse("".join(lines))
    except (OSError, TypeError, SyntaxError):
        return ()
    functions = {
        node.name: node
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    helpers = {name for name, node in functions.items() if not node.decorator_list}
    reached, roles = [name for name in functions if name == function.__name__], set()
    for name in reached:  # it grows as it is walked
        for node in ast.walk(functions[name]):
            if isinstance(node, ast.Name) and node.id in helpers and node.id not in reached:
                reached.append(node.id)
            elif isinstance(node, ast.Call) and (role := _role_given_a_tree(node)):
                roles.add(role)
    return tuple(sorted(roles))


def _role_given_a_tree(call: ast.Call) -> str | None:
    if not (isinstance(call.func, ast.Attribute) and call.func.attr == "session"):
        return None
    given: dict[str | None, ast.expr] = dict(zip(("role", "tree"), call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords}
    match given.get("role"), given.get("tree"):
        case _, None | ast.Constant():
            return None
        case ast.Constant(value=str(role)), _:
            return role
    return None
