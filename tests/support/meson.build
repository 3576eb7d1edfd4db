support_lib = static_library('test-support', 'servers.cpp', 'temp_folder.cpp',
  cpp_args: '-DAQUES_SERVER_SCRIPT="@0@"'.format(meson.current_source_dir() / 'server.sh'),
  include_directories: root_include,
  dependencies: [libpq_dep, mariadb_dep],
  override_options: test_options,
  build_by_default: false)
support_dep = declare_dependency(link_with: support_lib, include_directories: root_include,
                                 dependencies: [libpq_dep, mariadb_dep])
