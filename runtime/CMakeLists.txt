# The layers, lowest first. docs/architecture.md tells their jobs.
add_compile_definitions(OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX XMP_VERSION="${PROJECT_VERSION}"
  CL_TARGET_OPENCL_VERSION=200 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
# The layers share a precompiled header, so all take what MPI asks of some, such as -pthread.
add_compile_options(${MPI_C_COMPILE_OPTIONS})
add_layer(xmpdev base OBJECT LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
add_layer(xmpdev layout OBJECT USES base)
add_layer(xmpdev balance OBJECT USES base)
add_layer(xmpdev graph OBJECT USES layout balance)
add_layer(xmpdev memory OBJECT USES graph)
add_layer(xmpdev plan OBJECT USES memory)
add_layer(xmpdev comm OBJECT USES graph LIBRARIES MPI::MPI_C)
target_link_libraries(xmpdev_comm PRIVATE PkgConfig::HWLOC)
add_layer(xmpdev backend OBJECT USES comm)
target_link_libraries(xmpdev_backend PRIVATE PkgConfig::STARPU PkgConfig::HWLOC OpenCL::OpenCL ${XMP_CUDART})
# The runtime's own kernel: as text for OpenCL, and from nvcc for the GPUs that xmpcc builds for by default.
set(record_kernel ${CMAKE_CURRENT_SOURCE_DIR}/backend/record_kernel.cu)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${record_kernel})
file(READ ${record_kernel} text)
file(CONFIGURE OUTPUT generated/record_kernel.inc CONTENT "R\"source(@text@)source\"\n" @ONLY)
target_include_directories(xmpdev_backend PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_layer(xmpdev exec OBJECT USES plan backend)
add_layer(xmpdev check OBJECT USES exec)
add_layer(xmpdev pgas OBJECT USES check)
add_layer(xmpdev abi OBJECT USES pgas)
# Most of a source's time would go into the standard library's headers.
target_precompile_headers(xmpdev_base PRIVATE <algorithm> <atomic> <chrono> <condition_variable> <deque> <filesystem>
  <functional> <list> <map> <memory> <mutex> <optional> <ranges> <set> <span> <string> <thread> <variant> <vector> <fmt/format.h>)
foreach(layer layout balance graph memory plan comm backend exec check pgas abi)
  target_precompile_headers(xmpdev_${layer} REUSE_FROM xmpdev_base)
endforeach()
# At -O2, gcc leaves a loop of unknown length scalar.
set_source_files_properties(layout/indirect/reach.cpp layout/indirect/record_map.cpp pgas/procedures/matmul.cpp
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# The layers that call neither MPI nor StarPU, which unit tests link alone.
add_library(xmpdev_pure STATIC)
target_link_libraries(xmpdev_pure PUBLIC xmpdev_base xmpdev_layout xmpdev_balance xmpdev_graph xmpdev_memory xmpdev_plan)

add_library(xmpdev SHARED)
set_target_properties(xmpdev PROPERTIES SOVERSION 1)
foreach(layer base layout balance graph memory plan comm backend exec check pgas abi)
  target_link_libraries(xmpdev PRIVATE xmpdev_${layer})
endforeach()
if(XMP_CUDART)
  add_custom_command(OUTPUT record_kernel.o
    COMMAND ${XMP_NVCC} -O3 -Xcompiler=-fPIC -arch=compute_75 -code=compute_75,sm_80,sm_90
      -I${PROJECT_SOURCE_DIR}/include/xmpdev -c ${record_kernel} -o record_kernel.o
    DEPENDS ${record_kernel} ../include/xmpdev/types.def ../include/xmpdev/reductions.def VERBATIM)
  target_sources(xmpdev PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/record_kernel.o)
endif()
target_link_options(xmpdev PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,-z,nodelete)

# What is linked into the program itself: routines that are device loops, and those whose use the runtime must know of.
add_custom_command(OUTPUT yardstick.o
  COMMAND xmpcc -O2 -fPIC -Wall -Wextra -Werror -c ${CMAKE_CURRENT_SOURCE_DIR}/linked/yardstick.c -o yardstick.o
  DEPENDS xmpcc linked/yardstick.c VERBATIM)
add_library(xmpdev_linked STATIC ${CMAKE_CURRENT_BINARY_DIR}/yardstick.o
  linked/get_mpi_comm.c linked/mpi_init_thread.c linked/mpi_lifetime.c linked/xmp_init.c)
target_include_directories(xmpdev_linked PRIVATE . ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_link_libraries(xmpdev_linked PRIVATE MPI::MPI_C)
# The linker must be able to take each of its objects alone.
set_target_properties(xmpdev_linked PROPERTIES UNITY_BUILD OFF ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
