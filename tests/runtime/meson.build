runtime_tests = executable('runtime-tests',
  'federation_test.cpp',
  'ncc_test.cpp',
  dependencies: [runtime_dep, doctest_dep], override_options: test_options, build_by_default: false)
test('runtime', runtime_tests, suite: 'runtime', timeout: 600)
