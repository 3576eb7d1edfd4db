doctest_main = static_library('doctest-main', 'main.cpp', build_by_default: false)
doctest_dep = declare_dependency(link_with: doctest_main, include_directories: root_include,
                                 compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS')
# Tests are not timed, and compile several times as fast without optimization.
test_options = ['optimization=0']

# Apart from the rest of support/, for the runtime's tests, which link no database.
relay_lib = static_library('test-relay', 'support/relay.cpp', dependencies: runtime_dep,
                           override_options: test_options, build_by_default: false)

subdir('runtime')

if with_sql
  subdir('support')
  subdir('sql')
  subdir('agents')
  subdir('sources')
  subdir('cli')
  subdir('clients')
  subdir('network')
  subdir('console')
  subdir('tpch')
  subdir('exactness')
endif
