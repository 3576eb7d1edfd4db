libpq_dep = dependency('libpq', include_type: 'system')
mariadb_dep = dependency('libmariadb', include_type: 'system')
sqlite_dep = dependency('sqlite3', include_type: 'system')

sources_dep = sql_dep
