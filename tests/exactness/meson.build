exactness_tests = executable('exactness-tests',
  'cases_test.cpp',
  'client.cpp',
  'generated_test.cpp',
  'generator.cpp',
  'world.cpp',
  objects: cli_lib.extract_objects('node.cpp', 'settings.cpp', 'settings_file.cpp'),
  dependencies: [doctest_dep, agents_dep, access_dep, program_support_dep],
  override_options: test_options,
  build_by_default: false)
# A zone with summer time, so that a pushed expression that depends on the zone shows.
foreach topic : ['cases', 'generated']
  test(topic, exactness_tests, args: '--source-file=*/@0@_test.cpp'.format(topic), env: {'TZ': 'America/New_York'},
       depends: aques_program, suite: 'exactness', timeout: 900)
endforeach
