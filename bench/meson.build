executable('messaging', 'messaging.cpp', '../tests/support/relay.cpp',
           dependencies: [runtime_dep, zmq_dep], build_by_default: false)
