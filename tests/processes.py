import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def start_delib(command):
    """The real command in another process, in the test's folder and environment."""
    arguments = [sys.executable, "-m", "delibtui", *command.split()]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()
