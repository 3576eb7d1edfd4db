foreach name : ['access', 'catalog', 'drivers', 'protocol', 'sessions', 'shell', 'values']
  test('clients-' + name, find_program('run.sh'), args: [aques_program, 'test_' + name], suite: 'clients', timeout: 900)
endforeach
