# The gui agent's faces, and who may use them.
openssl_dep = dependency('openssl', include_type: 'system')
access_lib = static_library('aques-access',
  'access/accounts.cpp',
  'access/listening.cpp',
  'access/scram.cpp',
  'access/secrets.cpp',
  dependencies: [agents_dep, openssl_dep, sodium_dep, dependency('icu-uc', include_type: 'system')])
access_dep = declare_dependency(link_with: access_lib, dependencies: [agents_dep, openssl_dep])

faces_dep = declare_dependency(dependencies: access_dep)
