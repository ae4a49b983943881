/* A plugin exports its entry point alone. Its other symbols, and those of the
   libraries linked into it, then neither clash with another plugin's nor keep
   it mapped after dlclose. */
{
  global: strake_plugin_entry;
  local: *;
};
