#!/usr/bin/env python3
"""Takes nvcc's place: builds CUDA sources with Clang, as C++ for the simulated GPU."""

from __future__ import annotations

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
MATRIX_PRODUCT = re.compile(
    rb'asm volatile\("mma\.sync\.aligned\.m16n8k4\.row\.col(?:\.f64){4} '
    rb'\{%0, %1, %2, %3\}, \{%4, %5\}, \{%6\}, \{%0, %1, %2, %3\};"[\s\\]*: (.*)'
)
REGISTRATION = b"""
#ifdef HAS_KERNEL_%(name)b
static const simulated_gpu::Registration %(name)b_registration(%(name)b, "%(name)b", %(bounds)b);
#endif
"""
IGNORED = re.compile(r"-(arch|code|gencode|cudart|Xcudafe|Xcicc)=.*|--keep|-lineinfo|-O\d|-lcudart")


def as_cxx(source: Path) -> bytes:
    """Its launches and matrix instructions become calls, and its kernels register themselves."""
    text = MATRIX_PRODUCT.sub(
        lambda found: b"simulated_gpu::multiplyInWarp(" + re.sub(rb'"\+?d"', b"", found[1]).replace(b" :", b","),
        source.read_bytes(),
    )
    registrations = b"".join(
        REGISTRATION % {b"name": name, b"bounds": bounds or b"0"} for bounds, name in KERNEL.findall(text)
    )
    marked = KERNEL.sub(rb"\n#define HAS_KERNEL_\2\n\g<0>", text)
    return LAUNCH.sub(rb"simulated_gpu::configure(\1, \2)", marked) + registrations


def main() -> int:
    words = [word for word in sys.argv[1:] if not IGNORED.fullmatch(word)]
    command = [CLANG, "-std=c++20", "-O2", f"-fpass-plugin={HOME}/lib/plugin.so", "-fno-math-errno"]
    # The plug-in knows no masked moves. nvcc fuses multiplications with additions unless it is told not to.
    command += ["-fno-vectorize", "-fno-slp-vectorize", "-fno-strict-aliasing", "-march=native"]
    command += ["-ffp-contract=fast", "-Wno-pass-failed"]
    command += ["-include", f"{SOURCES}/dialect.h", *(f"-isystem{folder}" for folder in CUDA_INCLUDES)]
    with tempfile.TemporaryDirectory() as scratch:
        for word in words:
            if word.endswith(".cu"):
                translated = Path(scratch, Path(word).with_suffix(".cpp").name)
                translated.write_bytes(as_cxx(Path(word)))
                command += ["-iquote", str(Path(word).parent), str(translated)]
            elif word.startswith("-Xcompiler="):
                command += word.removeprefix("-Xcompiler=").split(",")
            else:
                command.append("-ffp-contract=off" if word == "-fmad=false" else word)
        if "-c" not in words:
            command.append("@XMP_CUDART@")
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
