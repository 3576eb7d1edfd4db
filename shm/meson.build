runtime_sources += files(
  'doorbell.cpp',
  'endpoint.cpp',
  'segment.cpp',
)
