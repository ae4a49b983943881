# The functions that targets.cmake calls, dependencies first. A target is called
# strake_NAME in the build, and strake::NAME by its users.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(_strake_links "${PROJECT_BINARY_DIR}/include")
set(_strake_generated "${PROJECT_BINARY_DIR}/generated")

# Gives the headers of a top-level folder the prefix "strake/".
function(_strake_folder name)
  file(MAKE_DIRECTORY "${_strake_links}/strake")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${name}" "${_strake_links}/strake/${name}" SYMBOLIC)
endfunction()

# Runs a genrule's COMMAND now, and again whenever a source changes.
function(_strake_generate)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "OUT;COMMAND" SRCS)
  set(out "${_strake_generated}/strake/${arg_OUT}")
  cmake_path(GET out PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  list(JOIN arg_SRCS " " srcs)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env "SRCS=${srcs}" "OUT=${out}.new" sh -c "${arg_COMMAND}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE "${out}.new" "${out}" ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arg_SRCS})
endfunction()

# Returns from the calling function unless all of `needs` were found.
macro(_strake_omit_unless_found name needs)
  set(missing "")
  foreach(need IN ITEMS ${needs})
    if(NOT TARGET strake_uses::${need})
      list(APPEND missing ${need})
      if(NOT "${name}" MATCHES "^internal_")
        set_property(DIRECTORY APPEND PROPERTY STRAKE_MISSING ${need})
        set_property(DIRECTORY APPEND PROPERTY STRAKE_OMITTED_FOR_${need} strake::${name})
      endif()
    endif()
  endforeach()
  if(missing)
    return()
  endif()
endmacro()

function(_strake_publish name)
  add_library(strake::${name} ALIAS strake_${name})
  set_target_properties(strake_${name} PROPERTIES EXPORT_NAME ${name})
  if(STRAKE_INSTALL)
    install(TARGETS strake_${name} EXPORT strake
      LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/strake")
  else()
    # A project compiles only what it links.
    set_target_properties(strake_${name} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endfunction()

# NEEDS lists the libraries and systems that it needs, also through DEPS. C is
# for a header that C programs include.
function(_strake_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg C ""
    "SRCS;HDRS;COPTS;DEFINES;LOCAL_DEFINES;LINKOPTS;DEPS;PRIVATE_DEPS;NEEDS")
  _strake_omit_unless_found(${name} "${arg_NEEDS}")
  set(target strake_${name})
  if(arg_SRCS)
    set(scope PUBLIC)
    add_library(${target} STATIC ${arg_SRCS})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE ${arg_COPTS})
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
      target_compile_options(${target} PRIVATE -fno-peephole2) # See tools/defs.bzl.
    endif()
    target_compile_definitions(${target} PRIVATE ${arg_LOCAL_DEFINES})
    target_link_libraries(${target} PRIVATE ${arg_PRIVATE_DEPS})
  else()
    set(scope INTERFACE)
    add_library(${target} INTERFACE)
  endif()
  if(NOT arg_C)
    target_compile_features(${target} ${scope} cxx_std_20)
  endif()
  target_compile_definitions(${target} ${scope} ${arg_DEFINES})
  target_include_directories(${target} ${scope}
    "$<BUILD_INTERFACE:${_strake_links};${_strake_generated}>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${target} ${scope} ${arg_DEPS} ${arg_LINKOPTS})
  _strake_publish(${name})

  if(STRAKE_INSTALL)
    foreach(header IN LISTS arg_HDRS)
      cmake_path(GET header PARENT_PATH folder)
      install(FILES ${header} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/strake/${folder}")
    endforeach()
  endif()
endfunction()

# The shared library of NAME_static's code. All of them land in one folder, for
# a loader's search path.
function(_strake_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKOPTS;NEEDS")
  _strake_omit_unless_found(${name} "${arg_NEEDS}")
  strake_add_plugin(${name} $<TARGET_OBJECTS:strake_${name}_static>)
  target_link_libraries(strake_${name} PRIVATE strake_${name}_static ${arg_LINKOPTS})
  set_target_properties(strake_${name} PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/strake"
    LINKER_LANGUAGE CXX)
  _strake_publish(${name})
endfunction()

function(_strake_report_omissions)
  get_directory_property(missing STRAKE_MISSING)
  list(REMOVE_DUPLICATES missing)
  foreach(need IN LISTS missing)
    get_directory_property(omitted STRAKE_OMITTED_FOR_${need})
    list(JOIN omitted ", " omitted)
    message(STATUS "Strake: without ${need}, these are left out: ${omitted}")
  endforeach()
endfunction()

function(_strake_install_package)
  set(folder "${CMAKE_INSTALL_LIBDIR}/cmake/strake")
  set(version_file "${PROJECT_BINARY_DIR}/strake-config-version.cmake")
  # A program keeps working with every later release.
  write_basic_package_version_file("${version_file}" COMPATIBILITY AnyNewerVersion)
  install(EXPORT strake NAMESPACE strake:: FILE strake-targets.cmake DESTINATION "${folder}")
  install(FILES "${version_file}" tools/cmake/strake-config.cmake tools/plugin.lds
    DESTINATION "${folder}")
  install(FILES tools/cmake/dependencies.cmake tools/cmake/plugin.cmake
    DESTINATION "${folder}/modules")
  install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/strake")
endfunction()
