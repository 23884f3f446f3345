#compdef icebergfs

_icebergfs_options() {
	_values -s , option \
		'refresh[how often to look for commits]:seconds: ' \
		'memory[budget for what is derived from the table]:size: ' \
		'threads[threads that decode rows]:count: ' \
		'sizes[whether ls -l waits for true sizes]:sizes:(exact lazy)' \
		'csv[whether to guard text that a spreadsheet would run]:csv:(exact spreadsheet)' \
		'pruning[whether questions trust statistics]:pruning:(off on)' \
		'*remap[read locations under OLD from NEW]:OLD=NEW: ' \
		'*allow_path[let a shared mount read outside the source]:folder:_files -/' \
		'*config[more options, one a line]:file:_files' \
		{warehouse,prefix,token,credential,scope,audience,resource,oauth2-server-uri}'[for a REST catalog]:value: ' \
		'token-command[prints a token for a REST catalog]:command: ' \
		'auth.type[how to log in to a REST catalog]:login:(google entra sigv4)' \
		'type[of a named catalog]:type:(rest glue hive sql)' 'uri[of a named catalog]:uri: ' \
		glue.{id,region,profile-name}'[for Glue]:value: ' 'ugi[for Hive]:USER\:GROUP: ' \
		'jdbc.password[for a SQL catalog]:password: ' \
		'sql.catalog-name[which catalog of the database]:name: ' \
		client.{region,profile-name,role-arn}'[for S3 and the catalog]:value: ' \
		s3.{endpoint,region,profile-name,role-arn}'[for S3]:value: ' \
		s3.{anonymous,path-style-access,requester-pays}'[for S3]:flag:(true false)' \
		gcs.{credentials-path,service.host,user-project,no-auth}'[for Google Cloud Storage]:value: ' \
		adls.{account-name,account-host,tenant-id,client-id,anon}'[for Azure]:value: ' \
		'instance-credentials[ask the metadata service for a login]' \
		'io.manifest.cache-enabled[keep the bytes of manifests]:flag:(true false)' \
		io.manifest.cache.max-{total-bytes,content-length}'[for the manifest cache]:bytes: ' \
		'io.manifest.cache.expiration-interval-ms[for the manifest cache]:milliseconds: ' \
		'uid[owner of every file]:user id: ' \
		'gid[group of every file]:group id: ' \
		'umask[permissions to take away]:octal mask: ' \
		'(allow_root)allow_other[let every user in]' \
		'(allow_other)allow_root[let root in]' \
		'auto_unmount[unmount if the process is killed]' \
		'nonempty[mount over a folder that is not empty]'
}

_arguments -s -S \
	'(- *)'{-h,--help}'[show the usage]' \
	'(- *)'{-V,--version}'[show the version]' \
	'(--cat -f -d)--ls[list a folder of the tree, with no mount]' \
	'(--ls -f -d)--cat[print files of the tree, with no mount]' \
	'(--ls --cat)-f[stay in the foreground]' \
	'(--ls --cat)-d[stay in the foreground and print every FUSE request]' \
	'*-o+[options]:option:_icebergfs_options' \
	'1:table, warehouse or catalog:_files' \
	'*:mountpoint:_files -/'
