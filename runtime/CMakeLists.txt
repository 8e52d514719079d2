# The parts that call neither MPI nor StarPU, which unit tests link alone.
sources_in(pure balance layout report steal)
list(APPEND pure core/locations.cpp core/reduction.cpp core/settings.cpp)
add_library(xmpdev_pure STATIC ${pure})
target_include_directories(xmpdev_pure PUBLIC . ${PROJECT_SOURCE_DIR}/include/xmpdev)
target_link_libraries(xmpdev_pure PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

sources_in(rest *)
list(REMOVE_ITEM rest ${pure})
add_library(xmpdev SHARED ${rest})
set_target_properties(xmpdev PROPERTIES SOVERSION 1)
# At -O2, gcc leaves a loop of unknown length scalar.
set_source_files_properties(procedures/product.cpp PROPERTIES COMPILE_OPTIONS -O3)
target_compile_definitions(xmpdev PRIVATE OMPI_SKIP_MPICXX CL_TARGET_OPENCL_VERSION=200)
target_link_libraries(xmpdev PRIVATE xmpdev_pure MPI::MPI_C PkgConfig::STARPU PkgConfig::HWLOC OpenCL::OpenCL ${XMP_CUDART})
target_link_options(xmpdev PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,-z,nodelete)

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
