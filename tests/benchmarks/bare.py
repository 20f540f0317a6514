"""Minimal Textual programs, which are the baselines for the launch and key benchmarks."""

HELLO = """
from textual.app import App
from textual.widgets import Static

class Hello(App):
    def compose(self):
        yield Static("Hello")

Hello().run()
"""

STREAMER = """
import itertools, time
began = time.monotonic()
for n in itertools.count():
    print(f"tests/test_export.py::test_page_{n} PASSED in 0.{n % 97:02}s", flush=True)
    time.sleep(max(0, began + n / 100 - time.monotonic()))
"""
"""100 lines a second."""


def streams(count):
    """A Line API widget that shows the tail of one of `count` streamers. `j` and `k` pick it."""
    return f"""
import asyncio, sys
from rich.segment import Segment
from textual.app import App
from textual.strip import Strip
from textual.widget import Widget

class Tail(Widget):
    shown = 0
    lines = [[] for _ in range({count})]

    def on_mount(self):
        for number in range({count}):
            self.run_worker(self.follow(number))

    async def follow(self, number):
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", {STREAMER!r}, stdout=asyncio.subprocess.PIPE
        )
        async for line in process.stdout:
            self.lines[number].append(line.decode().rstrip())
            if number == self.shown:
                self.refresh()

    def render_line(self, y):
        rows = [f"#{{self.shown + 1}} Stream", *self.lines[self.shown][1 - self.size.height :]]
        return Strip([Segment(rows[y] if y < len(rows) else "", self.rich_style)])

class Streams(App):
    def compose(self):
        yield Tail()

    def on_key(self, event):
        tail = self.query_one(Tail)
        tail.shown += 1 if event.key == "j" else -1
        tail.refresh()

Streams().run()
"""
