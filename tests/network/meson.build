network_topics = ['catalog', 'routes', 'shipping', 'tables']
network_test_files = ['faults_test.cpp', 'network.cpp']
foreach topic : network_topics
  network_test_files += topic + '_test.cpp'
endforeach
network_tests = executable('network-tests', network_test_files,
  dependencies: [doctest_dep, program_support_dep, agents_dep],
  override_options: test_options,
  build_by_default: false)
foreach topic : network_topics
  test(topic, network_tests, args: '--source-file=*/@0@_test.cpp'.format(topic), depends: aques_program,
       suite: 'network', timeout: 600)
endforeach
# In a mount namespace of its own, where it can give each node a small disk.
test('faults', find_program('unshare'),
     args: ['--user', '--map-root-user', '--mount', network_tests, '--source-file=*/faults_test.cpp'],
     depends: aques_program, suite: 'network', timeout: 3600)
