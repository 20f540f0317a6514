"""The first program inside a Linux sandbox. It opens the engine's ports, then becomes the command.

The sandbox has a network of its own, so only a process inside can bind its loopback. The listening
sockets go to the engine over the channel, and the engine accepts the connections.

    python -I -S bootstrap.py CHANNEL PORTS terminal|pipes COMMAND...

Only the standard library is there to import.
"""

import fcntl
import os
import signal
import socket
import sys
import termios

NOT_FOUND = 127


def main(channel: str, ports: str, streams: str, *command: str) -> None:
    with socket.socket(fileno=int(channel)) as engine:
        listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",")]
        socket.send_fds(engine, [b"ready"], [each.fileno() for each in listeners])
    if streams == "terminal":
        os.setsid()
        fcntl.ioctl(sys.stdin, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # an ignored one is inherited, as from nohup
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(
            f"Can't run `{command[0]}` in the sandbox: {error.strerror}. Name the files that it "
            "needs under `sandbox.read` in this machine's config.yaml.",
            file=sys.stderr,
        )
        sys.exit(NOT_FOUND)


if __name__ == "__main__":
    main(*sys.argv[1:])
