# Strake's libraries for projects that build with CMake; see docs/building.md.
# The BUILD files define them, and tools/cmake/generate.py lists them for CMake.

cmake_minimum_required(VERSION 3.22...4.4)
project(strake VERSION 0.2.0 LANGUAGES CXX)

option(STRAKE_INSTALL "Build every library, and install them" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/plugin.cmake)
include(tools/cmake/rules.cmake)
include(tools/cmake/targets.cmake)
_strake_report_omissions()
if(STRAKE_INSTALL)
  _strake_install_package()
endif()
