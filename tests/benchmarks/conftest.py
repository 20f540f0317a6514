"""The benchmarks' harness. `scripts/benchmarks` runs them, and prints every figure at the end."""

import os
import platform

import pytest


@pytest.fixture
def figure(request):
    """`figure("Opening a diff", 120, "ms", under=500)` reports one, and holds it to a limit."""
    missed = []

    def report(name, value, unit, under=None):
        limit = "" if under is None else f" (limit {under:,})"
        request.node.user_properties.append(("figure", f"{name}: {value:,.1f} {unit}{limit}"))
        if under is not None and value >= under:
            missed.append(name)

    yield report
    assert not missed, f"Over the limit: {', '.join(missed)}"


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
