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
zstd_dep = dependency('libzstd', include_type: 'system')
runtime_sources = []
foreach folder : ['kqml', 'shm', 'dialog', 'router', 'facilitator', 'ncc']
  subdir(folder)
endforeach
runtime_include = include_directories('.', 'include')
# GCC warns that ThreadSanitizer ignores fences. Ours order wake-ups, and publish no data.
runtime_lib = library('aques-runtime', runtime_sources, include_directories: runtime_include,
                      cpp_args: cpp.get_supported_arguments('-Wno-tsan'),
                      dependencies: [threads_dep, json_dep, spdlog_dep, zmq_dep, sodium_dep, zstd_dep],
                      install: true, install_dir: 'lib')
runtime_dep = declare_dependency(link_with: runtime_lib, include_directories: runtime_include,
                                 dependencies: [threads_dep, json_dep])
meson.override_dependency('aques-runtime', runtime_dep)
# Installed headers keep their folders, under one of the library's name.
install_headers('include/aques/agent.hpp', 'include/aques/fixture.hpp', subdir: 'aques')
install_headers(
  'dialog/dialog.hpp', 'dialog/protocol.hpp', 'dialog/relay.hpp', 'dialog/standard.hpp', 'dialog/table_check.hpp',
  'dialog/topic.hpp', 'dialog/transition.hpp', 'dialog/worker.hpp',
  'facilitator/federation.hpp', 'facilitator/fixture.hpp', 'facilitator/matchmaking.hpp', 'facilitator/run.hpp',
  'facilitator/status.hpp', 'facilitator/supervisor.hpp', 'facilitator/trace.hpp',
  'kqml/content.hpp', 'kqml/envelope.hpp', 'kqml/expression.hpp', 'kqml/failure.hpp', 'kqml/limits.hpp',
  'kqml/message.hpp', 'kqml/pattern.hpp', 'kqml/performative.hpp', 'kqml/principal.hpp', 'kqml/text.hpp',
  'ncc/keys.hpp', 'ncc/ncc.hpp', 'ncc/text_port.hpp',
  'router/agent_handle.hpp', 'router/conversation.hpp', 'router/plug_in.hpp',
  subdir: 'aques', preserve_path: true)
import('pkgconfig').generate(runtime_lib, description: 'Agents that talk KQML by protocol tables',
                             subdirs: ['.', 'aques'], requires: json_dep, install_dir: 'lib/pkgconfig')

if with_sql
  duckdb_dep = cpp.find_library('duckdb')
  subdir('sql')
  subdir('sources')
  subdir('protocols')
  subdir('web')
  subdir('agents')
  subdir('cli')
  aques_program = executable('aques', dependencies: cli_dep)
endif

if not meson.is_subproject()
  subdir('bench')
  subdir('examples/agents')
  subdir('tests')
endif
