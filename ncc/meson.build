runtime_sources += files(
  'keys.cpp',
  'link.cpp',
  'meter.cpp',
  'ncc.cpp',
  'outbox.cpp',
  'packer.cpp',
  'session.cpp',
  'sockets.cpp',
  'text_agent.cpp',
  'text_output.cpp',
  'text_port.cpp',
)
