sources_tests = executable('sources-tests',
  'duckdb_test.cpp',
  'files_test.cpp',
  'mysql_test.cpp',
  'postgres_test.cpp',
  'reader.cpp',
  'servers_test.cpp',
  'sqlite_test.cpp',
  dependencies: [doctest_dep, sources_dep, program_support_dep],
  override_options: test_options,
  build_by_default: false)
test('sources', sources_tests, suite: 'sources', timeout: 600)
