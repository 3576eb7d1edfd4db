tpch_tests = executable('tpch-tests', 'tpch_test.cpp',
  dependencies: [doctest_dep, program_support_dep],
  override_options: test_options,
  build_by_default: false)
test('tpch', tpch_tests, depends: aques_program, suite: 'tpch', timeout: 600)
