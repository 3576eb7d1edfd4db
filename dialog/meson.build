runtime_sources += files(
  'dialog.cpp',
  'manager.cpp',
  'notice.cpp',
  'protocol.cpp',
  'standard.cpp',
)
