# The same project with CMake. It takes an installed Strake, or with
# -DSTRAKE_GIT_URL=URL or -DSTRAKE_FOLDER=DIR builds its own.

cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

if(STRAKE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(strake GIT_REPOSITORY ${STRAKE_GIT_URL} GIT_TAG ${STRAKE_GIT_TAG})
  FetchContent_MakeAvailable(strake)
elseif(STRAKE_FOLDER)
  add_subdirectory(${STRAKE_FOLDER} strake)
else()
  find_package(strake 0.2 REQUIRED)
endif()

add_executable(to_planes to_planes.cc)
target_link_libraries(to_planes PRIVATE strake::copy_plan)

strake_add_plugin(starter ../plugin/starter.c)

add_executable(check_plugin check_plugin.cc)
target_link_libraries(check_plugin PRIVATE strake::conformance strake::loader)

enable_testing()
add_test(NAME to_planes COMMAND to_planes)
add_test(NAME starter COMMAND check_plugin $<TARGET_FILE:strake_starter>)
add_test(NAME cpu COMMAND check_plugin $<TARGET_FILE:strake::cpu>)
add_dependencies(check_plugin strake::cpu)
