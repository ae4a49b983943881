# What find_package(strake) reads. A library that is missing here is an error
# only for a project that links a target which uses it.

cmake_policy(VERSION 3.22...4.4)

# A project in C alone can use the plugin ABI, which needs no library.
if(CMAKE_CXX_COMPILER_LOADED)
  include("${CMAKE_CURRENT_LIST_DIR}/modules/dependencies.cmake")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/modules/plugin.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/strake-targets.cmake")

foreach(_strake_component IN LISTS strake_FIND_COMPONENTS)
  if(TARGET strake::${_strake_component})
    set(strake_${_strake_component}_FOUND TRUE)
  elseif(strake_FIND_REQUIRED_${_strake_component})
    set(strake_FOUND FALSE)
    set(strake_NOT_FOUND_MESSAGE "It was installed without strake::${_strake_component}.")
  endif()
endforeach()
