example_agents = {}
foreach name : ['auction', 'doubler', 'sql-reporter']
  example_agents += {name: executable(name, name.underscorify() + '.cpp', dependencies: runtime_dep,
                                      override_options: ['optimization=0'], build_by_default: false)}
endforeach
