sql_lib = static_library('aques-sql',
  'engine.cpp',
  'error.cpp',
  'types.cpp',
  'pages/page_reader.cpp',
  'pages/page_writer.cpp',
  include_directories: root_include,
  dependencies: [duckdb_dep, threads_dep])
sql_dep = declare_dependency(link_with: sql_lib, include_directories: root_include, dependencies: [duckdb_dep, threads_dep])
