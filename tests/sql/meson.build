test('sql',
  executable('sql-tests', 'lab.cpp', 'pages_test.cpp', 'rewrites_test.cpp', 'schedule_test.cpp',
    cpp_args: '-DAQUES_TESTS_FOLDER="@0@"'.format(meson.project_source_root() / 'tests'),
    dependencies: [doctest_dep, sql_dep, support_dep],
    override_options: test_options,
    build_by_default: false),
  timeout: 600)
