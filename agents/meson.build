agents_lib = static_library('aques-agents',
  'gui/gui.cpp',
  dependencies: [runtime_dep, sql_dep, sources_dep, spdlog_dep])
agents_dep = declare_dependency(link_with: agents_lib, dependencies: [runtime_dep, sql_dep, sources_dep, spdlog_dep])
