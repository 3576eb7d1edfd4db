doctest_main = static_library('doctest-main', 'main.cpp', build_by_default: false)
doctest_dep = declare_dependency(link_with: doctest_main, include_directories: root_include,
                                 compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS')
# Tests are not timed, and compile several times as fast without optimization.
test_options = ['optimization=0']

subdir('runtime')

if with_sql
  subdir('support')
  subdir('sql')
  subdir('agents')
  subdir('sources')
  subdir('cli')
  subdir('tpch')
  subdir('exactness')
endif
