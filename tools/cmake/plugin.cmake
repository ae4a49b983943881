# strake_add_plugin(NAME [NODELETE] SOURCES...)
#
# Adds the target strake_NAME, which builds libstrake_NAME.so against the plugin
# ABI and exports strake_plugin_entry alone. NODELETE keeps the library mapped,
# for a plugin over a driver whose threads outlive it.
function(strake_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NODELETE "" "")
  cmake_path(SET exports NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../plugin.lds")
  add_library(strake_${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(strake_${name} PRIVATE strake::plugin_abi)
  target_link_options(strake_${name} PRIVATE "-Wl,--version-script=${exports}")
  set_target_properties(strake_${name} PROPERTIES LINK_DEPENDS "${exports}" DEBUG_POSTFIX "")
  if(arg_NODELETE)
    target_link_options(strake_${name} PRIVATE LINKER:-z,nodelete)
  endif()
endfunction()
