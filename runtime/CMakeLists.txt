# The parts that call neither MPI nor StarPU, which unit tests link alone.
add_library(xmpdev_pure STATIC
  balance/host_share.cpp balance/split.cpp
  core/reduction.cpp core/settings.cpp
  layout/array_layout.cpp layout/footprint.cpp layout/halo_plan.cpp layout/template.cpp
  report/report.cpp)
target_include_directories(xmpdev_pure PUBLIC . ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_link_libraries(xmpdev_pure PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

add_library(xmpdev SHARED
  api/array.cpp api/collectives.cpp api/device_loop.cpp api/host_access.cpp api/library.cpp api/loop.cpp
  api/process.cpp api/space.cpp
  comm/halo_exchange.cpp comm/node_set.cpp comm/world.cpp
  core/executing_set.cpp core/messages.cpp
  device/cores.cpp device/cpu_pool.cpp device/discovery.cpp device/engine.cpp device/kernel_task.cpp
  device/launch.cpp device/opencl.cpp device/residency.cpp device/share_plan.cpp device/storage.cpp
  device/workers.cpp)
target_compile_definitions(xmpdev PRIVATE OMPI_SKIP_MPICXX CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(xmpdev PRIVATE xmpdev_pure MPI::MPI_C PkgConfig::STARPU OpenCL::OpenCL ${XMP_CUDART})
target_link_options(xmpdev PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs)
