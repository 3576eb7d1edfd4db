project('aques', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.4',
  default_options: ['cpp_std=c++23', 'optimization=2', 'debug=false', 'warning_level=2', 'default_library=static'])

cpp = meson.get_compiler('cpp')
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
root_include = include_directories('.')
with_sql = get_option('sql').disable_auto_if(meson.is_subproject()).allowed()

threads_dep = dependency('threads')
json_dep = dependency('nlohmann_json', include_type: 'system')
spdlog_dep = dependency('spdlog', include_type: 'system')

# The runtime knows nothing of SQL and does not link DuckDB.
zmq_dep = dependency('libzmq', include_type: 'system')
sodium_dep = dependency('libsodium', include_type: 'system')
runtime_sources = []
foreach folder : ['kqml', 'shm', 'dialog', 'router', 'facilitator', 'ncc']
  subdir(folder)
endforeach
runtime_include = include_directories('.', 'include')
# GCC warns that ThreadSanitizer ignores fences. Ours order wake-ups, and publish no data.
runtime_lib = library('aques-runtime', runtime_sources, include_directories: runtime_include,
                      cpp_args: cpp.get_supported_arguments('-Wno-tsan'),
                      dependencies: [threads_dep, json_dep, spdlog_dep, zmq_dep, sodium_dep], install: true)
runtime_dep = declare_dependency(link_with: runtime_lib, include_directories: runtime_include,
                                 dependencies: [threads_dep, json_dep])

if with_sql
  duckdb_dep = cpp.find_library('duckdb')
  subdir('sql')
  subdir('sources')
  subdir('protocols')
  subdir('agents')
  subdir('cli')
  aques_program = executable('aques', dependencies: cli_dep)
endif

if not meson.is_subproject()
  subdir('tests')
endif
