sources += files(
  'address.c',
  'database.c',
  'mysql.c',
  'postgres.c',
  'sql.c',
  'sqlite.c',
)
