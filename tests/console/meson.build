foreach topic : ['api', 'browser']
  test(topic, find_program('run.sh'), args: topic, env: {'AQUES': aques_program.full_path()}, depends: aques_program,
       suite: 'console', timeout: 900)
endforeach
