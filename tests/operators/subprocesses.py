"""A fresh interpreter, for what depends on the environment or on what is already imported."""

import os
import subprocess
import sys
from pathlib import Path


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], env=os.environ | environment, text=True)
