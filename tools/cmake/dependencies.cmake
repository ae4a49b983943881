# Gives each library that Strake uses a target, strake_uses::NAME, if there is a
# usable one. Nothing is downloaded. The installed package includes this too.

include(CheckCXXSourceCompiles)

function(_strake_first_target result)
  set(${result} "" PARENT_SCOPE)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      set(${result} ${target} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# The answer is not cached, so that an upgrade is noticed.
function(_strake_compiles result source includes links)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_INCLUDES "${includes}")
  set(CMAKE_REQUIRED_LIBRARIES "${links}")
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("${source}" _strake_compiled)
  set(${result} "${_strake_compiled}" PARENT_SCOPE)
  unset(_strake_compiled CACHE)
endfunction()

# _strake_find(NAME [PACKAGE name] [TARGETS ...] [HEADER file [LIBRARY name]]
#              [VERSION text CHECK source])
#
# Takes the first of TARGETS that the project has, or else that PACKAGE defines,
# or else the files HEADER and LIBRARY. Unless the project is building it, the
# library counts only if CHECK compiles, which VERSION says in words.
function(_strake_find name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;HEADER;LIBRARY;VERSION;CHECK" TARGETS)
  if(TARGET strake_uses::${name} OR name IN_LIST STRAKE_WITHOUT)
    return()
  endif()

  set(includes "")
  set(installed TRUE)
  _strake_first_target(links ${arg_TARGETS})
  if(NOT links AND arg_PACKAGE)
    find_package(${arg_PACKAGE} CONFIG QUIET)
    _strake_first_target(links ${arg_TARGETS})
  endif()
  if(links)
    get_target_property(installed ${links} IMPORTED)
  elseif(arg_HEADER)
    find_path(STRAKE_${name}_INCLUDE_DIR ${arg_HEADER})
    set(includes "${STRAKE_${name}_INCLUDE_DIR}")
    if(arg_LIBRARY)
      find_library(STRAKE_${name}_LIBRARY ${arg_LIBRARY})
      set(links "${STRAKE_${name}_LIBRARY}")
    endif()
    if(NOT includes OR (arg_LIBRARY AND NOT links))
      return()
    endif()
  else()
    return()
  endif()

  if(installed AND arg_CHECK)
    _strake_compiles(usable "${arg_CHECK}" "${includes}" "${links}")
    if(NOT usable)
      message(STATUS "Strake: ignoring the installed ${name}, which is not ${arg_VERSION}")
      return()
    endif()
  endif()
  add_library(strake_uses::${name} INTERFACE IMPORTED)
  set_target_properties(strake_uses::${name} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${includes}"
    INTERFACE_LINK_LIBRARIES "${links}")
endfunction()

# Strake's targets name Abseil's parts themselves. Between releases it has no
# version number.
_strake_find(abseil PACKAGE absl TARGETS absl::config
  VERSION "20240722 or later" CHECK "
    #include <absl/base/config.h>
    #if defined(ABSL_LTS_RELEASE_VERSION) && ABSL_LTS_RELEASE_VERSION < 20240722
    #error
    #endif")
_strake_find(cpuinfo PACKAGE cpuinfo TARGETS cpuinfo::cpuinfo cpuinfo
  HEADER cpuinfo.h LIBRARY cpuinfo)
_strake_find(dlpack PACKAGE dlpack TARGETS dlpack::dlpack dlpack HEADER dlpack/dlpack.h
  VERSION "1.1 or a later 1.x" CHECK "
    #include <dlpack/dlpack.h>
    #if DLPACK_MAJOR_VERSION != 1 || DLPACK_MINOR_VERSION < 1
    #error
    #endif")
_strake_find(highway PACKAGE hwy TARGETS hwy::hwy hwy HEADER hwy/highway.h LIBRARY hwy
  VERSION "1.2 or later" CHECK "
    #include <hwy/base.h>
    #if HWY_MAJOR * 100 + HWY_MINOR < 102
    #error
    #endif")
_strake_find(nlohmann_json PACKAGE nlohmann_json TARGETS nlohmann_json::nlohmann_json
  HEADER nlohmann/json.hpp)
# oneDNN's own package also asks for whatever runtimes it was built with.
_strake_find(onednn TARGETS DNNL::dnnl dnnl HEADER oneapi/dnnl/dnnl.hpp LIBRARY dnnl
  VERSION "3.x" CHECK "
    #include <oneapi/dnnl/dnnl_version.h>
    #if DNNL_VERSION_MAJOR != 3
    #error
    #endif")
_strake_find(opencl TARGETS OpenCL::OpenCL HEADER CL/cl.h LIBRARY OpenCL
  VERSION "1.2 or later" CHECK "
    #include <CL/cl.h>
    #ifndef CL_VERSION_1_2
    #error
    #endif")
_strake_find(protozero TARGETS protozero HEADER protozero/pbf_reader.hpp)
_strake_find(re2 PACKAGE re2 TARGETS re2::re2 HEADER re2/re2.h LIBRARY re2
  VERSION "2023-06 or later, built with Abseil" CHECK "
    #include <re2/re2.h>
    #ifndef ABSL_STRINGS_STRING_VIEW_H_
    #error
    #endif")
_strake_find(xxhash PACKAGE xxHash TARGETS xxHash::xxhash HEADER xxhash.h LIBRARY xxhash
  VERSION "0.8 or later" CHECK "
    #include <xxhash.h>
    #if XXH_VERSION_NUMBER < 800
    #error
    #endif")

# For the targets that BUILD files mark NEEDS_LINUX or NEEDS_POSIX.
if(CMAKE_SYSTEM_NAME MATCHES "^(Linux|Android)$" AND NOT TARGET strake_uses::linux)
  add_library(strake_uses::linux INTERFACE IMPORTED)
endif()
if(UNIX AND NOT TARGET strake_uses::posix)
  add_library(strake_uses::posix INTERFACE IMPORTED)
endif()
