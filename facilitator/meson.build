runtime_sources += files(
  'dictionary.cpp',
  'door.cpp',
  'federation.cpp',
  'fixture.cpp',
  'hub.cpp',
  'matchmaker.cpp',
  'monitor.cpp',
  'run.cpp',
  'supervisor.cpp',
  'trace.cpp',
)
