support_lib = static_library('test-support', 'database_files.cpp', 'servers.cpp', 'temp_folder.cpp',
  cpp_args: '-DAQUES_SERVER_SCRIPT="@0@"'.format(meson.current_source_dir() / 'server.sh'),
  include_directories: root_include,
  dependencies: [duckdb_dep, libpq_dep, mariadb_dep, sqlite_dep],
  override_options: test_options,
  build_by_default: false)
support_dep = declare_dependency(link_with: [support_lib, relay_lib], include_directories: root_include,
                                 dependencies: [duckdb_dep, libpq_dep, mariadb_dep, sqlite_dep])

# For tests that run build/aques and compare its answers with DuckDB's.
program_support_lib = static_library('test-program-support', 'process.cpp', 'program.cpp', 'reference.cpp',
  cpp_args: ['-DAQUES_PROGRAM="@0@"'.format(aques_program.full_path()),
             '-DAQUES_PROJECT_FOLDER="@0@"'.format(meson.project_source_root())],
  dependencies: [support_dep, duckdb_dep, sqlite_dep],
  override_options: test_options,
  build_by_default: false)
program_support_dep = declare_dependency(link_with: program_support_lib,
                                         dependencies: [support_dep, duckdb_dep, sqlite_dep, cpp.find_library('util')])
