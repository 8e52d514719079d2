# The layers, lowest first. docs/architecture.md tells their jobs.
add_compile_definitions(OMPI_SKIP_MPICXX CL_TARGET_OPENCL_VERSION=200)
add_layer(xmpdev base OBJECT LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
add_layer(xmpdev layout OBJECT USES base)
add_layer(xmpdev balance OBJECT USES base)
add_layer(xmpdev comm OBJECT USES layout balance LIBRARIES MPI::MPI_C)
add_layer(xmpdev backend OBJECT USES comm)
target_link_libraries(xmpdev_backend PRIVATE PkgConfig::STARPU PkgConfig::HWLOC OpenCL::OpenCL ${XMP_CUDART})
add_layer(xmpdev memory OBJECT USES backend)
add_layer(xmpdev plan OBJECT USES memory)
add_layer(xmpdev exec OBJECT USES plan)
add_layer(xmpdev check OBJECT USES exec)
add_layer(xmpdev pgas OBJECT USES check)
add_layer(xmpdev abi OBJECT USES pgas)
# At -O2, gcc leaves a loop of unknown length scalar.
set_source_files_properties(pgas/procedures/matmul.cpp PROPERTIES COMPILE_OPTIONS -O3)

# The layers that call neither MPI nor StarPU, which unit tests link alone.
add_library(xmpdev_pure STATIC)
target_link_libraries(xmpdev_pure PUBLIC xmpdev_base xmpdev_layout xmpdev_balance)

add_library(xmpdev SHARED)
set_target_properties(xmpdev PROPERTIES SOVERSION 1)
foreach(layer base layout balance comm backend memory plan exec check pgas abi)
  target_link_libraries(xmpdev PRIVATE xmpdev_${layer})
endforeach()
target_link_options(xmpdev PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,-z,nodelete)

# What is linked into the program itself: routines that are device loops, and those whose use the runtime must know of.
add_custom_command(OUTPUT yardstick.o
  COMMAND xmpcc -O2 -fPIC -Wall -Wextra -Werror -c ${CMAKE_CURRENT_SOURCE_DIR}/linked/yardstick.c -o yardstick.o
  DEPENDS xmpcc linked/yardstick.c VERBATIM)
add_library(xmpdev_linked STATIC ${CMAKE_CURRENT_BINARY_DIR}/yardstick.o
  linked/get_mpi_comm.c linked/mpi_init_thread.c linked/mpi_lifetime.c linked/mpi_requests.c linked/xmp_init.c)
target_include_directories(xmpdev_linked PRIVATE . ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_link_libraries(xmpdev_linked PRIVATE MPI::MPI_C)
# The linker must be able to take each of its objects alone.
set_target_properties(xmpdev_linked PROPERTIES UNITY_BUILD OFF ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
