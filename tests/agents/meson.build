agent_tests = executable('agent-tests', 'planning_test.cpp', 'running_test.cpp',
  dependencies: [doctest_dep, program_support_dep, protocols_dep],
  override_options: test_options,
  build_by_default: false)
foreach topic : ['planning', 'running']
  test(topic, agent_tests, args: '--source-file=*/@0@_test.cpp'.format(topic), depends: aques_program, suite: 'agents',
       timeout: 600)
endforeach
