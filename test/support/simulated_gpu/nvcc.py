#!/usr/bin/env python3
"""Takes nvcc's place: builds CUDA sources with Clang, as C++ for the simulated GPU."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HOME = Path(__file__).resolve().parent.parent
SOURCES = "@CMAKE_CURRENT_SOURCE_DIR@"
CLANG = "@LLVM_TOOLS_BINARY_DIR@/clang++"
CUDA_INCLUDES = "@CUDAToolkit_INCLUDE_DIRS@".split(";")

KERNEL = re.compile(rb"__global__\s+void\s+(?:__launch_bounds__\(([^)]*)\)\s*)?(\w+)\s*\(")
LAUNCH = re.compile(rb"(\w+)\s*<<<(.*?)>>>", re.DOTALL)


def as_cxx(source: Path) -> bytes:
    """Its launches become calls, and its kernels register themselves."""
    text = source.read_bytes()
    registrations = b"".join(
        b'static const simulated_gpu::Registration %b_registration(%b, "%b", %b);\n'
        % (name, name, name, bounds or b"0")
        for bounds, name in KERNEL.findall(text)
    )
    return LAUNCH.sub(rb"simulated_gpu::configure(\1, \2)", text) + b"\n" + registrations


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False, add_help=False)
    for ignored in ("-arch", "-code", "-gencode", "-cudart"):
        parser.add_argument(ignored)
    parser.add_argument("-lineinfo", action="store_true")
    parser.add_argument("-fmad", default="true")
    parser.add_argument("-Xcompiler", action="append", default=[])
    options, words = parser.parse_known_args()
    command = [CLANG, "-std=c++20", "-O2", f"-fpass-plugin={HOME}/lib/plugin.so", "-fno-math-errno"]
    # The plug-in knows no masked moves. nvcc fuses multiplications with additions unless it is told not to.
    command += ["-fno-vectorize", "-fno-slp-vectorize", "-fno-strict-aliasing", "-march=native"]
    command += ["-ffp-contract=fast" if options.fmad == "true" else "-ffp-contract=off", "-Wno-pass-failed"]
    command += ["-include", f"{SOURCES}/dialect.h", *(f"-isystem{folder}" for folder in CUDA_INCLUDES)]
    command += [flag for flags in options.Xcompiler for flag in flags.split(",")]
    with tempfile.TemporaryDirectory() as scratch:
        for word in words:
            if word.endswith(".cu"):
                translated = Path(scratch, Path(word).with_suffix(".cpp").name)
                translated.write_bytes(as_cxx(Path(word)))
                command += ["-iquote", str(Path(word).parent), str(translated)]
            elif not re.fullmatch(r"-O\d|-lcudart", word):
                command.append(word)
        if "-c" not in words:
            command.append(f"{HOME}/lib/@XMP_CUDART_NAME@")
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
