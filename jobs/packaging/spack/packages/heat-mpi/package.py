# ruff: noqa: F403, F405
# mypy: ignore-errors
from spack.package import *


class HeatMpi(CMakePackage, CudaPackage, ROCmPackage):
    """Heat conduction on clusters of GPUs. Build it from a checkout with `spack dev-build`."""

    version("0.2.0")

    variant("openmp", default=False, description="Build the OpenMP offload back end")
    variant("prescriptive", default=False, when="+openmp", description="Not with 'teams loop'")
    variant("png", default=True, description="Write pictures")
    variant("tiff", default=True, description="Read scanned volumes")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi")
    depends_on("hdf5@1.10:+mpi")
    depends_on("hwloc@2.1:")
    depends_on("libyaml")
    depends_on("muparser")
    depends_on("libpng", when="+png")
    depends_on("libtiff", when="+tiff")

    conflicts("+cuda", when="+rocm", msg="one build serves one vendor's GPUs")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, as in cuda_arch=90")
    conflicts("amdgpu_target=none", when="+rocm", msg="name the GPU, as in amdgpu_target=gfx942")

    def gpu_archs(self) -> list:
        if self.spec.satisfies("+cuda"):
            return [f"sm_{arch}" for arch in self.spec.variants["cuda_arch"].value]
        if self.spec.satisfies("+rocm"):
            return list(self.spec.variants["amdgpu_target"].value)
        return ["none"]

    def cmake_args(self) -> list:
        return [
            self.define("HEAT_TESTS", False),
            self.define("HEAT_CPU_ARCH", "none"),  # Spack's wrappers add the target's flags
            self.define("HEAT_GPU_ARCH", self.gpu_archs()),
            self.define_from_variant("HEAT_CUDA", "cuda"),
            self.define_from_variant("HEAT_HIP", "rocm"),
            self.define_from_variant("HEAT_OPENMP", "openmp"),
            self.define("HEAT_OPENMP_PRESCRIPTIVE", self.spec.satisfies("+prescriptive")),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_PNG", self.spec.satisfies("~png")),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_TIFF", self.spec.satisfies("~tiff")),
        ]
