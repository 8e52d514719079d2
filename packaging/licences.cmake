# The licences of others' code that an installed tree holds. They are copied from where that code was found.
set(missing_licences "")

# Installs the first file that matches one of the patterns, unless the variable XMP_LICENCE_<NAME> gives another.
function(install_licence name)
  string(TOUPPER XMP_LICENCE_${name} variable)
  set(${variable} "" CACHE FILEPATH "The licence of ${name}, if it is in no usual place")
  foreach(pattern ${${variable}} ${ARGN})
    file(GLOB found ${pattern})
    if(found)
      list(GET found 0 first)
      file(REAL_PATH ${first} licence)
      install(FILES ${licence} DESTINATION ${manual}/licences RENAME ${name}.txt)
      return()
    endif()
  endforeach()
  set(missing_licences "${missing_licences} -D${variable}=FILE" PARENT_SCOPE)
endfunction()

install_licence(starpu ${STARPU_PREFIX}/share/doc/starpu/COPYING.LGPL /usr/share/doc/libstarpu-1.4*/copyright)
# Their headers are compiled into the runtime and xmpcc.
install_licence(nlohmann_json /usr/share/doc/nlohmann-json3-dev/copyright /usr/share/licenses/json-devel/LICENSE*)
install_licence(fmt /usr/share/doc/libfmt-dev/copyright /usr/share/licenses/fmt/LICENSE*)
if(XMP_CUDART)
  install_licence(cuda ${CUDAToolkit_BIN_DIR}/../EULA.txt /usr/share/doc/cuda-cudart-${CUDAToolkit_VERSION_MAJOR}-*/copyright
    ${CUDAToolkit_BIN_DIR}/../dist-info/nvidia_cuda_runtime-*/licenses/License.txt)
endif()

# You may install without them, but not make a package for others.
if(missing_licences)
  file(CONFIGURE OUTPUT refuse.cmake
    CONTENT "message(FATAL_ERROR \"A package must carry the licences of what it bundles. Configure with${missing_licences}\")")
  set(CPACK_INSTALL_SCRIPTS ${CMAKE_CURRENT_BINARY_DIR}/refuse.cmake)
endif()
