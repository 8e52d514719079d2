"""A Spack recipe, which has not been tried. In a checkout: `spack dev-build xmpdev@main`."""

from __future__ import annotations

from spack.package import CMakePackage, depends_on, variant, version


class Xmpdev(CMakePackage):
    """XcalableMP compiler for clusters with GPUs."""

    has_code = False
    version("main")
    variant("cuda", default=True, description="Build CUDA kernels")

    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("llvm@19+clang+llvm_dylib+link_llvm_dylib", type=("build", "link", "run"))
    depends_on("openmpi", type=("build", "link", "run"))
    depends_on("fmt")
    depends_on("isl")
    depends_on("nlohmann-json")
    depends_on("ocl-icd")
    depends_on("starpu@1.4+opencl~mpi")
    depends_on("hwloc")
    depends_on("starpu+cuda", when="+cuda")
    depends_on("starpu~cuda", when="~cuda")
    depends_on("cuda", when="+cuda", type=("build", "link", "run"))

    def cmake_args(self) -> list[str]:
        return [self.define("Clang_ROOT", self.spec["llvm"].prefix)]
