protocols_lib = static_library('aques-protocols', 'contents.cpp', 'failures.cpp', dependencies: [runtime_dep, sql_dep])
protocols_dep = declare_dependency(link_with: protocols_lib, dependencies: [runtime_dep, sql_dep])
