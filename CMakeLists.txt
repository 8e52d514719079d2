cmake_minimum_required(VERSION 3.25)
project(xmpdev VERSION 0.1.0 DESCRIPTION "XcalableMP compiler for clusters with GPUs" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()
add_compile_options(-Wall -Wextra)

find_package(Clang 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(MPI REQUIRED COMPONENTS C CXX)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(STARPU REQUIRED IMPORTED_TARGET starpu-1.4)
pkg_check_modules(ISL REQUIRED IMPORTED_TARGET isl>=0.25)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

# CUDA kernels are compiled only if StarPU can run them, and against the libcudart that it loads.
find_file(STARPU_CONFIG starpu_config.h PATHS ${STARPU_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS ${STARPU_CONFIG} STARPU_HAS_CUDA REGEX "^#define STARPU_USE_CUDA ")
if(STARPU_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(XMP_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
  set(XMP_CUDART_NAME libcudart.so.${CUDAToolkit_VERSION_MAJOR})
  find_library(XMP_CUDART ${XMP_CUDART_NAME} HINTS ${STARPU_LIBRARY_DIRS} ${CUDAToolkit_LIBRARY_DIR} NO_CACHE REQUIRED)
endif()

# A program's calls of the routines that start and end MPI go through runtime/linked. The linker would wrap the runtime's own calls too,
# though only to look for them. Lenders know a file by its build ID.
string(JOIN ",--wrap=MPI_" XMP_LINKER_FLAGS -Wl,--allow-shlib-undefined,--build-id Init Init_thread Finalize Finalized)

# xmpcc finds its headers and the runtime relative to itself.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/xmpdev ${PROJECT_BINARY_DIR}/include/xmpdev SYMBOLIC)
if(XMP_CUDART)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(CREATE_LINK ${XMP_CUDART} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${XMP_CUDART_NAME} SYMBOLIC)
endif()

# Sets a variable to the C++ sources in the folders that follow.
function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Library headers take most of the build's time, so a folder's C++ sources are compiled in groups. Their private names
# must therefore differ.
option(CMAKE_UNITY_BUILD "Compile sources in groups" ON)
function(compile_in_groups)
  set(most_in_group 14)
  foreach(target ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
      get_filename_component(folder ${source} DIRECTORY)
      list(LENGTH ${target}_${folder} earlier)
      list(APPEND ${target}_${folder} ${source})
      math(EXPR part "${earlier} / ${most_in_group}")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}${part})
    endforeach()
  endforeach()
endfunction()

# Makes a folder, with its subfolders, the library PREFIX_FOLDER. Its sources can include only its own headers and those
# of the layers that it USES, since no other folder is on their path.
function(add_layer prefix folder kind)
  cmake_parse_arguments(PARSE_ARGV 3 layer "" "" "USES;LIBRARIES")
  set(target ${prefix}_${folder})
  set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} ${kind} ${sources})
  list(TRANSFORM layer_USES PREPEND ${prefix}_)
  target_include_directories(${target} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include/xmpdev)
  target_link_libraries(${target} PUBLIC ${layer_USES} ${layer_LIBRARIES})
  compile_in_groups(${target})
endfunction()

add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(packaging)

option(XMP_TESTS "Build the tests" OFF)
if(XMP_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
