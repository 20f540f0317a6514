"""The benchmarks' harness. `scripts/benchmarks` runs them, and prints every figure at the end."""

import os
import platform

import pytest


@pytest.fixture
def figure(request):
    """`figure("Opening a diff", 120, "ms", under=500)` reports one, and holds it to a limit."""
    missed = []

    def report(name, value, unit, *, under=None, over=None):
        bounds = {"at most": under, "at least": over}.items()
        limit = "".join(f" ({words} {bound:,})" for words, bound in bounds if bound is not None)
        shown = f"{value:,.{2 if value < 10 else 1}f}"
        request.node.user_properties.append(("figure", f"{name}: {shown} {unit}{limit}"))
        if (under is not None and value > under) or (over is not None and value < over):
            missed.append(name)

    yield report
    assert not missed, f"Past the limit: {', '.join(missed)}"


def pytest_terminal_summary(terminalreporter):
    reports = (*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed"))
    lines = [text for each in reports for name, text in each.user_properties if name == "figure"]
    if lines:
        terminalreporter.section("figures")
        terminalreporter.line("\n".join(lines))
        terminalreporter.line(
            f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, "
            f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
        )
