runtime_sources += files(
  'keys.cpp',
  'link.cpp',
  'ncc.cpp',
  'session.cpp',
  'sockets.cpp',
  'text_agent.cpp',
  'text_output.cpp',
  'text_port.cpp',
)
