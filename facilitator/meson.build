runtime_sources += files(
  'dictionary.cpp',
  'door.cpp',
  'federation.cpp',
  'hub.cpp',
  'monitor.cpp',
  'run.cpp',
  'trace.cpp',
)
