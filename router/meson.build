runtime_sources += files(
  'adapter.cpp',
  'conversation.cpp',
  'log.cpp',
  'router.cpp',
  'scheduler.cpp',
)
