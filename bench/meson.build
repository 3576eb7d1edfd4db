executable('messaging', 'messaging.cpp', dependencies: [runtime_dep, zmq_dep], build_by_default: false)
