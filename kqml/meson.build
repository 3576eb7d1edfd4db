runtime_sources += files(
  'binary.cpp',
  'expression.cpp',
  'json.cpp',
  'message.cpp',
  'pattern.cpp',
  'text.cpp',
)
