web_assets = custom_target('web-assets',
  output: 'assets.cpp',
  depfile: 'assets.d',
  depend_files: ['bundle.js', 'package-lock.json'],
  command: [find_program('bundle.sh'), '@OUTPUT@', '@DEPFILE@'])
