"""The programs that the GPU bundle times, and the parts that they belong to."""

from __future__ import annotations

from dataclasses import dataclass, replace

from common.kernels import BY_NAME, Kernel


@dataclass(frozen=True)
class Benchmark:
    name: str  # The program and its N.
    toy_size: int  # Its N in a bundle that is only there to be tested.
    steps: tuple[int, ...] = ()  # Of a short run and a long one, whose difference has no set-up and no checksum in it.
    rivals: tuple[str, ...] = ()  # Programs of bench/programs/cuda.
    is_toy: bool = False

    @property
    def program(self) -> str:
        return self.name.split("-")[0]

    @property
    def size(self) -> int:
        return self.toy_size if self.is_toy else int(self.name.split("-")[1])

    @property
    def kernel(self) -> Kernel:
        """Without STEPS, which its binary takes from the environment."""
        kernel = BY_NAME[self.program]
        macros = {name: value for name, value in kernel.macros.items() if name != "STEPS"}
        return replace(kernel, macros={**macros, "N": self.size})

    def as_toy(self) -> Benchmark:
        return replace(self, is_toy=True, steps=(1, 3) if self.steps else ())


TIMED_PARTS = {
    "first": [
        Benchmark("nbody-65536", 200, (2, 42)),
        Benchmark("matmul-4096", 70, (1, 81)),
        Benchmark("jacobi-8192", 100, (10, 1010)),
    ],
    "dense": [
        Benchmark("nbody-131072", 300, (2, 22), ("nbody",)),
        Benchmark("matmul-6000", 130, (1, 41), ("matmul", "cublas")),
        Benchmark("transposed_product-8192", 70, (1, 21)),
        Benchmark("convolution-16384", 64, (4, 404)),
    ],
    "stencils": [
        Benchmark("jacobi-16384", 150, (10, 410)),
        Benchmark("advection-640", 20, (10, 1010)),
        Benchmark("himeno-256", 12, (10, 1010)),
        Benchmark("stencil27-512", 20, (10, 1010)),
    ],
    "irregular": [
        Benchmark("kmeans-8000000", 2000, (2, 102)),
        Benchmark("black_scholes-32000000", 2000, (2, 402)),
        Benchmark("mandelbrot-8192", 64, (1, 21)),
        Benchmark("lennard_jones-100", 10, (2, 202)),
        Benchmark("histogram-256000000", 20000, (2, 402)),
    ],
    "stealing": [Benchmark("tree_search-4000000", 40), Benchmark("quadrature-2000000", 200)],
}
