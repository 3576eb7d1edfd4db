cli_topics = ['agents', 'calls', 'demo', 'federation', 'formats', 'keeping', 'kept_results', 'links',
              'serving', 'settings', 'streaming']
cli_test_files = []
foreach topic : cli_topics
  cli_test_files += topic + '_test.cpp'
endforeach
cli_tests = executable('cli-tests', cli_test_files,
  dependencies: [doctest_dep, program_support_dep, agents_dep],
  override_options: test_options,
  build_by_default: false)
foreach topic : cli_topics
  test(topic, cli_tests, args: '--source-file=*/@0@_test.cpp'.format(topic), depends: [aques_program, example_agents['doubler'], example_agents['sql-reporter']], suite: 'cli',
       timeout: 600)
endforeach
