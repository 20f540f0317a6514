"""Sends one command to the engine and prints the reply."""

from chernabog_tui.cli.support.terminal import run_async, say
from chernabog_tui.config.home import Home
from chernabog_tui.host.engine_client import open_client
from chernabog_tui.store.commands import Command

NO_ENGINE = "No engine is running. Start one with `chernabog` or `chernabog daemon`."


def send(command: Command, *, needs_engine: bool = True) -> None:
    """Print the reply. `needs_engine` is for a command whose point is what an engine does next."""

    async def deliver() -> None:
        async with open_client(Home.locate()) as client:
            reply = await client.ask(command)
            say(reply.message)
            if client.hosting and reply.run:
                await client.wait_for_cleanup(reply.run)
            if client.hosting and needs_engine:
                say(NO_ENGINE)

    run_async(deliver())
