"""The programs that the GPU bundle times."""

from __future__ import annotations

from dataclasses import dataclass, replace

from kernels import BY_NAME, Kernel


@dataclass(frozen=True)
class Benchmark:
    kernel_name: str
    size: int
    steps: tuple[int, int]  # Of a short run and a long one, whose difference has no set-up and no checksum in it.
    rivals: tuple[str, ...] = ()  # Programs of yardstick/cuda.
    is_stencil: bool = False

    @property
    def name(self) -> str:
        return f"{self.kernel_name}-{self.size}"

    @property
    def kernel(self) -> Kernel:
        """Without STEPS, which its binary takes from the environment."""
        kernel = BY_NAME[self.kernel_name]
        macros = {name: value for name, value in kernel.macros.items() if name != "STEPS"}
        return replace(kernel, macros={**macros, "N": self.size})


# For any device.
SMALL = [
    Benchmark("nbody", 4096, (1, 3)),
    Benchmark("matmul", 400, (1, 3)),
    Benchmark("jacobi", 1024, (4, 24)),
]
# For a GPU.
LARGE = [
    Benchmark("nbody", 131072, (2, 22), ("nbody",)),
    Benchmark("matmul", 6000, (1, 41), ("matmul", "cublas")),
    Benchmark("jacobi", 16384, (10, 410), is_stencil=True),
    Benchmark("advection", 640, (10, 1010), is_stencil=True),
    Benchmark("himeno", 256, (10, 1010), is_stencil=True),
    Benchmark("stencil27", 512, (10, 1010), is_stencil=True),
    Benchmark("convolution", 16384, (4, 404)),
    Benchmark("transposed_product", 8192, (1, 21)),
    Benchmark("kmeans", 8_000_000, (2, 102)),
    Benchmark("black_scholes", 32_000_000, (2, 402)),
    Benchmark("mandelbrot", 8192, (1, 21)),
    Benchmark("lennard_jones", 100, (2, 202)),
    Benchmark("histogram", 256_000_000, (2, 402)),
]
