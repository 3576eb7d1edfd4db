agents_lib = static_library('aques-agents',
  'coordinator/coordinator.cpp',
  'dap/dap.cpp',
  'dynamic_optimizer/dynamic_optimizer.cpp',
  'gui/gui.cpp',
  'learner/learner.cpp',
  'optimizer/optimizer.cpp',
  'parser/parser.cpp',
  'registry/peer_tables.cpp',
  'registry/registry.cpp',
  'task_manager/admission.cpp',
  'task_manager/explain.cpp',
  'task_manager/lessons.cpp',
  'task_manager/run.cpp',
  'task_manager/streams.cpp',
  'task_manager/task_manager.cpp',
  dependencies: [protocols_dep, sources_dep, spdlog_dep])
agents_dep = declare_dependency(link_with: agents_lib, dependencies: [protocols_dep, sources_dep, spdlog_dep])
subdir('gui')
