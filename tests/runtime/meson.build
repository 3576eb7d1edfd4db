guest = executable('guest', 'guest.cpp', dependencies: runtime_dep, override_options: test_options,
                   build_by_default: false)
runtime_tests = executable('runtime-tests',
  'codec_test.cpp',
  'death_test.cpp',
  'dialog_test.cpp',
  'federation_test.cpp',
  'link_test.cpp',
  'ncc_test.cpp',
  'text_port_test.cpp',
  link_with: relay_lib, dependencies: [runtime_dep, doctest_dep], override_options: test_options, build_by_default: false)
test('runtime', runtime_tests, depends: guest, suite: 'runtime', timeout: 900)
test('authoring', find_program('authoring.py'), args: [meson.project_source_root(), meson.project_build_root(), cpp.cmd_array()],
     depends: [runtime_lib, example_agents['auction']], suite: 'runtime', timeout: 900)
