"""Where and when a run of scripts/bench takes place."""

from __future__ import annotations

import os
import re
import subprocess
from datetime import datetime, timezone

from common.baselines import processor_features
from common.kernels import EXAMPLES, ROOT
from common.setup import Setup
from common.timing import processor_name
from runs import mix, run

VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2"}


def version_of(program: str) -> str:
    return str(re.findall(r"\d+\.\d+\.\d+", run([program, "--version"]).output)[0])


def describe_run(setup: Setup) -> str:
    probe = setup.compiled(EXAMPLES / "matmul.c", "probe")
    devices = run([probe], {**mix("device", setup.device), "XMP_VERBOSE": "1"}).devices
    commit = subprocess.run(["git", "-C", ROOT, "describe", "--always"], capture_output=True, text=True, check=False)
    vectors = next((name for feature, name in VECTORS.items() if feature in processor_features()), "SSE2")
    where = " of a virtual machine" * ("hypervisor" in processor_features())
    facts = {
        "Date": f"{datetime.now(timezone.utc):%Y-%m-%d}, at commit {commit.stdout.strip() or 'unknown'}",
        "Processor": f"{processor_name()} with {vectors}, {len(os.sched_getaffinity(0))} hardware threads{where}",
        "Device": f"{', '.join(devices)}, through {'CUDA' if setup.device == 'cuda' else 'OpenCL'}",
        "Software": f"gcc {version_of('gcc')}, Clang {version_of('clang-19')}, Open MPI {version_of('mpirun')}",
        "Timed rounds": str(setup.repeats),
    }
    return "\n".join(f"- {name}: {value}" for name, value in facts.items())
