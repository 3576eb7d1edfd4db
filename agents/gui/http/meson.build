http_lib = static_library('aques-http',
  'connections.cpp',
  'console.cpp',
  'exchange.cpp',
  'guard.cpp',
  'logins.cpp',
  'metrics.cpp',
  'queries.cpp',
  'recording.cpp',
  'results.cpp',
  'server.cpp',
  'sites.cpp',
  'tokens.cpp',
  'views.cpp',
  web_assets,
  dependencies: access_dep,
  # No loop here is hot, and this compiles in half the time.
  override_options: ['optimization=1'])
http_dep = declare_dependency(link_with: http_lib, dependencies: access_dep)
