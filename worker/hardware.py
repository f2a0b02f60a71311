"""How many processes this machine should run."""

import os
import shutil
import subprocess
import sys

from litsift.worker.settings import Settings

_MOST_PROCESSES = 16


def cpu_processes(settings: Settings) -> int:
    """One for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return settings.processes or min(cores, _MOST_PROCESSES)


def gpus(settings: Settings) -> int:
    """The GPUs to score on. A child process asks, since a pool forked after a torch call hangs."""
    if settings.device == "cpu" or (settings.device == "auto" and not shutil.which("nvidia-smi")):
        return 0
    question = "import torch; print(torch.cuda.device_count())"
    return int(subprocess.run([sys.executable, "-c", question], capture_output=True, check=True).stdout)
