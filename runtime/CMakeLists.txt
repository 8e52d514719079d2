# The parts that call neither MPI nor StarPU, which unit tests link alone.
add_library(xmpdev_pure STATIC
  balance/balancer.cpp balance/dispenser.cpp balance/estimate.cpp balance/host_share.cpp balance/loop_model.cpp
  balance/split.cpp balance/workload.cpp
  core/locations.cpp core/reduction.cpp core/settings.cpp
  layout/array_layout.cpp layout/copies.cpp layout/footprint.cpp layout/halo_plan.cpp layout/margins.cpp layout/move_plan.cpp
  layout/strided.cpp layout/template.cpp
  report/report.cpp report/trace.cpp
  steal/market.cpp steal/site.cpp)
target_include_directories(xmpdev_pure PUBLIC . ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_link_libraries(xmpdev_pure PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

add_library(xmpdev SHARED
  api/array.cpp api/async.cpp api/balanced_blocks.cpp api/ballot.cpp api/collectives.cpp api/device_loop.cpp
  api/gmove.cpp api/halos.cpp api/host_access.cpp api/inquiry.cpp api/library.cpp api/lifetimes.cpp api/loop.cpp
  api/one_sided.cpp api/process.cpp api/space.cpp api/startup.cpp api/triplets.cpp api/host_data.cpp api/requests.cpp
  comm/combiner.cpp comm/node_set.cpp comm/postbox.cpp comm/window.cpp comm/world.cpp
  core/executing_set.cpp core/messages.cpp
  device/accelerator.cpp device/cores.cpp device/cpu_pool.cpp device/crew.cpp device/cuda_driver.cpp
  device/discovery.cpp device/engine.cpp device/exchange.cpp device/execution.cpp device/fusion.cpp
  device/interior.cpp device/launch.cpp device/ledger.cpp device/lifetimes.cpp device/link.cpp device/merge.cpp
  device/opencl_driver.cpp device/queue.cpp device/relay.cpp device/residency.cpp device/shadows.cpp
  device/stealing.cpp device/storage.cpp device/surveyor.cpp device/tile.cpp device/updates.cpp device/wave.cpp
  device/workers.cpp
  remote/client.cpp remote/containment.cpp remote/daemon.cpp remote/session.cpp)
target_compile_definitions(xmpdev PRIVATE OMPI_SKIP_MPICXX CL_TARGET_OPENCL_VERSION=200)
target_link_libraries(xmpdev PRIVATE xmpdev_pure MPI::MPI_C PkgConfig::STARPU OpenCL::OpenCL ${XMP_CUDART})
target_link_options(xmpdev PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs)

# What is linked into the program itself: routines that are device loops, and those whose use the runtime must know of.
add_custom_command(OUTPUT yardstick.o
  COMMAND xmpcc -O2 -fPIC -Wall -Wextra -Werror -c ${CMAKE_CURRENT_SOURCE_DIR}/linked/yardstick.c -o yardstick.o
  DEPENDS xmpcc linked/yardstick.c VERBATIM)
add_library(xmpdev_linked STATIC ${CMAKE_CURRENT_BINARY_DIR}/yardstick.o
  linked/get_mpi_comm.c linked/mpi_init_thread.c linked/mpi_lifetime.c linked/mpi_requests.c linked/xmp_init.c)
target_include_directories(xmpdev_linked PRIVATE . ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_link_libraries(xmpdev_linked PRIVATE MPI::MPI_C)
set_target_properties(xmpdev_linked PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

compile_in_groups(xmpdev_pure xmpdev xmpdev_linked)
