"""A network for the test alone. Importing this starts the test again inside it."""

import contextlib
import os
import subprocess
import sys

from hosts import Network, can_isolate
from runs import ONE_HOST

SKIPPED = 77


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


if not can_isolate():
    skip("this system does not let a user make network namespaces")
NETWORK = Network()


@contextlib.contextmanager
def started(command, settings, stdin=subprocess.DEVNULL):
    """A program that runs while the test goes on."""
    environment = {**os.environ, **ONE_HOST, **settings}
    streams = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()
