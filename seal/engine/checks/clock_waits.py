"""Finding fixed waits in Python and JavaScript. A sleep in a loop that a condition can end is none."""

import ast
import re
from collections.abc import Iterator

from seal.engine.tree.source import Script

Wait = tuple[int, str]
"""A line, and what is called on it."""

_SLEEPING_MODULES = ("time", "asyncio", "anyio", "trio", "gevent", "eventlet")
_OTHER_SLEEP = re.compile(
    r"(?:threading\.)?Event\(\)\.wait\([^)]|select\.select\(\[\], \[\], \[\], "
    r"|(?:os\.system|subprocess\.\w+)\((?:f?'sleep [^ ;&|]+'|\['sleep',)"
)
# A condition that only the passing of time can change.
_CLOCK = r"(?:[\w.]*\b(?:time|monotonic|perf_counter|now)\(\))"
_UNTIL_A_TIME = re.compile(rf"[\w.\s<>=+*-]*?{_CLOCK}[\w.\s<>=+*-]*")

_NAME = r"[\w$]+"
_TIMER = re.compile(
    rf"\bnew\s+Promise\s*(?:<[^<>]*>)?\s*\(\s*(?:async\s*|function\s*)?\(?\s*(?P<done>{_NAME})[^=;{{]{{0,80}}?"
    r"(?:=>\s*\{?|\{)\s*(?:return\s+|void\s+)?(?:\w+\.)?setTimeout\s*\(\s*"
    r"(?:(?P=done)|(?:\(\s*\)\s*=>|function\s*\(\s*\))\s*\{?\s*(?P=done)\s*\([^()]*\)[\s;]*\}?)\s*,(?!\s*0\s*\))"
    r"|\bpromisify\s*\(\s*setTimeout\s*\)|\bAtomics\.wait\s*\(|\bscheduler\.wait\s*\("
    r"|\bawait\s+(?:\w+\.|require\s*\(\s*\)\.)?setTimeout\s*\(\s*(?!0\s*\))[\w.]+[^,()]*\)"
)
_PARAMETERS = r"(?:\([^()]*\)|[\w$]+)\s*(?::[^={;]{1,80})?"
# What stands before a timer that is all of a function, as in `const sleep = ms => …`.
_DEFINES = re.compile(
    rf"(?:(?P<assigned>{_NAME})\s*(?::[^=;]{{1,80}})?=\s*(?:(?:async\s*)?(?:function\s*)?{_PARAMETERS}(?:=>\s*\{{?|\{{)|(?:\w+\.)?$)"
    rf"|(?P<declared>{_NAME})\s*\([^()]*\)\s*(?::[^={{;]{{1,80}})?\{{)\s*(?:return\s+)?(?:await\s+)?$"
)
_RENAMED_TIMER = re.compile(rf"\bsetTimeout\s*(?:as\s|:)\s*({_NAME})[^}}]*\}}[^;\n]*timers/promises")
_SLEEP_PACKAGE = re.compile(rf"({_NAME})\s*(?:from|=\s*require\()\s*['\"](?:delay|sleep-promise)['\"]")
_LOOP = re.compile(r"\b(?:(?P<word>while|for)\s*(?:await\s*)?\(|do\s*\{)")
_LEAVES = re.compile(r"\b(?:break|return|yield)\b")
# In a race a timer is a deadline, and in a route it plays a slow server.
_NO_WAIT_WITHIN = re.compile(r"\bPromise\.(?:race|any)\s*\(|\.route\s*\(")
_FUNCTION = re.compile(
    rf"\bfunction\s+({_NAME})\s*{_PARAMETERS}\{{|\b({_NAME})\s*=\s*async\s*{_PARAMETERS}=>\s*\{{"
)
_KEYWORDS = frozenset({"if", "for", "while", "catch", "switch", "function", "async"})


def python_waits(module: ast.Module, *, sleeps: bool) -> list[Wait]:
    names = _names_of_sleep(module)
    waits = []
    pending: list[tuple[ast.AST, bool]] = [(module, False)]
    while pending:
        node, polling = pending.pop()
        if isinstance(node, ast.Call):
            called = _dotted(node.func)
            if called.endswith(".wait_for_timeout"):
                waits.append((node.lineno, "wait_for_timeout"))
            elif sleeps and not polling and (sleep := _sleep_in(node, called, names)):
                waits.append((node.lineno, sleep))
        repeated = node.body if isinstance(node, ast.While | ast.For | ast.AsyncFor) and _polls(node) else []
        inherited = polling and not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        pending += [(child, inherited or child in repeated) for child in ast.iter_child_nodes(node)]
    return sorted(waits)


def _sleep_in(call: ast.Call, called: str, names: dict[str, str]) -> str | None:
    if called in names:
        # No time at all only lets other tasks run.
        yields = call.args and isinstance(call.args[0], ast.Constant) and not call.args[0].value
        return None if yields else names[called]
    if called.startswith((".wait", "select.", "os.system", "subprocess.")) and _OTHER_SLEEP.match(
        ast.unparse(call)
    ):
        return ast.unparse(call.func)
    return None


def _names_of_sleep(module: ast.Module) -> dict[str, str]:
    """Each name that a sleep has in this module, with its usual one."""
    names = {f"{name}.sleep": f"{name}.sleep" for name in _SLEEPING_MODULES}
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            aliases = (alias for alias in node.names if alias.name in _SLEEPING_MODULES and alias.asname)
            names |= {f"{alias.asname}.sleep": f"{alias.name}.sleep" for alias in aliases}
        elif isinstance(node, ast.ImportFrom) and node.module in _SLEEPING_MODULES:
            aliases = (alias for alias in node.names if alias.name in ("sleep", "*"))
            names |= {alias.asname or "sleep": f"{node.module}.sleep" for alias in aliases}
        elif isinstance(node, ast.Assign) and (sleep := names.get(_dotted(node.value))):
            names |= {target.id: sleep for target in node.targets if isinstance(target, ast.Name)}
    return names


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{node.value.id if isinstance(node.value, ast.Name) else ''}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _polls(loop: ast.While | ast.For | ast.AsyncFor) -> bool:
    """Whether something other than a count or the clock can end the loop."""
    condition = loop.test if isinstance(loop, ast.While) else ast.Constant(True)
    timed = isinstance(condition, ast.Compare) and _is_deadline(ast.unparse(condition))
    if not (timed or isinstance(condition, ast.Constant)):
        return True
    # To assert until a deadline is to watch that a state lasts.
    endings = (ast.Break, ast.Return, ast.Yield, *([ast.Assert, ast.Raise] if timed else []))
    return any(isinstance(node, endings) for node in ast.walk(loop))


def _is_deadline(condition: str) -> bool:
    return len(condition) < 200 and _UNTIL_A_TIME.fullmatch(condition) is not None


def sleepers_in(script: Script) -> set[str]:
    """The functions that do nothing but sleep. Their calls are the waits."""
    return {name for timer in _TIMER.finditer(script.code) if (name := _defined_by(script, timer))}


def javascript_waits(source: str, script: Script, shared_sleepers: set[str]) -> list[Wait]:
    """`shared_sleepers` are those of the files that this one may import."""
    code = script.code
    names = (
        shared_sleepers
        | sleepers_in(script)
        | {*_RENAMED_TIMER.findall(source), *_SLEEP_PACKAGE.findall(source)}
    )
    found = [
        (timer.start(), "setTimeout") for timer in _TIMER.finditer(code) if not _defined_by(script, timer)
    ]
    for name in names:
        calls = re.finditer(rf"\b(?:await|return)\s+(?:[\w$]+\.)*{re.escape(name)}\s*\((?!\s*0\s*\))", code)
        found += [(call.start(), name) for call in calls]
    excused = list(_excused(script)) if found else []
    waits = {script.line_at(at): name for at, name in found if not any(at in span for span in excused)}
    return sorted(waits.items())


def _defined_by(script: Script, timer: re.Match[str]) -> str | None:
    found = _DEFINES.search(script.code[max(0, timer.start() - 200) : timer.start()])
    name = found and (found["assigned"] or found["declared"])
    if not found or name in _KEYWORDS:
        return None
    if timer[0].startswith("promisify"):
        return name
    # A function that does more than sleep has a fixed wait in it.
    end = script.closing(script.code.index("(", timer.start()))
    has_body = "{" in found[0].rpartition(")")[2]
    is_function = has_body or "=>" in found[0]
    return name if is_function and (not has_body or script.code[end:].lstrip(") \t\n;")[:1] == "}") else None


def _excused(script: Script) -> Iterator[range]:
    """The stretches of code in which a sleep is no fixed wait."""
    code = script.code
    for call in _NO_WAIT_WITHIN.finditer(code):
        yield range(call.end(), script.closing(call.end() - 1))
    for function in _FUNCTION.finditer(code):
        body = range(function.end(), script.closing(function.end() - 1))
        if re.search(
            rf"(?<![\w$.]){re.escape(function[1] or function[2])}\s*\(", code[body.start : body.stop]
        ):
            yield body
    for loop in _LOOP.finditer(code):
        first = script.closing(loop.end() - 1)
        second = script.statement_end(first + 1)
        head, rest = code[loop.end() : first], code[first + 1 : second]
        if loop["word"] == "for":
            # Only a condition that does more than count.
            condition = "".join(head.split(";")[1:2])
            conditional = bool(re.search(r"&&|\|\||!|\(", condition))
        else:
            condition = head if loop["word"] else rest.strip().removeprefix("while").strip()[1:-1]
            conditional = condition.strip() not in ("true", "1")
        if _is_deadline(condition):
            conditional = bool(re.search(r"\b(?:expect|throw)\b", head + rest))
        if conditional or _LEAVES.search(head + rest):
            yield range(loop.end(), second)
