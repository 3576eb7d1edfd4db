# The gui agent's faces, and who may use them.
openssl_dep = dependency('openssl', include_type: 'system')
access_lib = static_library('aques-access',
  'access/accounts.cpp',
  'access/guesses.cpp',
  'access/listening.cpp',
  'access/scram.cpp',
  'access/secrets.cpp',
  dependencies: [agents_dep, openssl_dep, sodium_dep, icu_dep])
access_dep = declare_dependency(link_with: access_lib, dependencies: [agents_dep, openssl_dep])

wire_lib = static_library('aques-wire',
  'wire/channel.cpp',
  'wire/command.cpp',
  'wire/errors.cpp',
  'wire/inventory.cpp',
  'wire/login.cpp',
  'wire/result.cpp',
  'wire/server.cpp',
  'wire/session.cpp',
  'wire/session_commands.cpp',
  'wire/socket.cpp',
  'wire/transaction.cpp',
  'wire/variables.cpp',
  cpp_args: '-DAQUES_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [access_dep, icu_dep])
wire_dep = declare_dependency(link_with: wire_lib, dependencies: access_dep)

subdir('http')

faces_dep = declare_dependency(dependencies: [http_dep, wire_dep])
