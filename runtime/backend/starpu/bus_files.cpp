#include "backend/starpu/bus_files.h"

#include <fmt/format.h>
#include <hwloc.h>
#include <starpu.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <span>

#include "base/cache.h"
#include "base/environment.h"
#include "base/messages.h"

namespace xmp {
namespace {

constexpr const char* kHostAlias = "xmp";

/// StarPU measures again unless these are its own counts, so they are taken as it takes them.
std::string countsOfHardware(long cudaDevices, long openClDevices) {
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
  hwloc_topology_load(topology);
  const int cores =
      hwloc_get_nbobjs_by_depth(topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE));
  std::array<long, STARPU_NRAM> memories{};
  memories[STARPU_CPU_RAM] =
      std::clamp(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE), 1, STARPU_MAXNUMANODES);
  memories[STARPU_CUDA_RAM] = cudaDevices;
  memories[STARPU_OPENCL_RAM] = openClDevices;
  hwloc_topology_destroy(topology);
  return fmt::format("{}\n{}\n", cores, fmt::join(std::span(memories).subspan(STARPU_CPU_RAM), "\n"));
}

}  // namespace

BusFiles::BusFiles(long cudaDevices, long openClDevices) {
  std::string name = writableCache() / "bus-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(nullptr, "cannot make '{}': {}", name, std::strerror(errno));
  folder_ = name;
  std::error_code ignored;
  std::filesystem::create_directory(folder_ / "bus", ignored);
  const auto write = [&](const char* kind, const std::string& text) {
    const std::string file = folder_ / fmt::format("bus/{}.{}", kHostAlias, kind);
    if (!(std::ofstream(file) << text << std::flush))
      fail(nullptr, "cannot write '{}': {}", file, std::strerror(errno));
  };
  write("config", countsOfHardware(cudaDevices, openClDevices));
  write("affinity", "# GPU\tNUMA0\t\n");
  for (const char* kind : {"latency", "bandwidth", "platform.xml", "platform.v4.xml"}) write(kind, "0\n");

  for (const char* variable : {"STARPU_PERF_MODEL_DIR", "STARPU_HOME"}) setEnvironment(variable, name);
  setEnvironment("STARPU_HOSTNAME", kHostAlias);
  unsetenv("STARPU_HWLOC_INPUT");
}

BusFiles::~BusFiles() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace xmp
