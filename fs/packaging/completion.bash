# shellcheck shell=bash
# Completion of icebergfs for bash.

# Completes the last of the comma-separated options in $1, where readline replaces only $2.
_icebergfs_option() {
	local last=${1##*,} kept match
	local -a matches names=(
		{refresh,memory,threads,sizes,csv,pruning,remap,allow_path,config}'='
		{warehouse,prefix,token,credential,scope,audience,resource,oauth2-server-uri,sql.catalog-name}'='
		{type,uri,token-command,auth.type,ugi,jdbc.password}'=' glue.{id,region,profile-name}'='
		client.{region,profile-name,role-arn}'='
		s3.{endpoint,region,profile-name,role-arn,anonymous,path-style-access,requester-pays}'='
		gcs.{credentials-path,service.host,user-project,no-auth}'='
		adls.{account-name,account-host,tenant-id,client-id,anon}'=' instance-credentials
		io.manifest.cache{-enabled,.max-total-bytes,.max-content-length}'='
		'io.manifest.cache.expiration-interval-ms='
		{uid,gid,umask}'=' allow_other allow_root auto_unmount nonempty
	)

	case $last in
	sizes=*) mapfile -t matches < <(compgen -W 'exact lazy' -- "${last#*=}") ;;
	csv=*) mapfile -t matches < <(compgen -W 'exact spreadsheet' -- "${last#*=}") ;;
	pruning=*) mapfile -t matches < <(compgen -W 'off on' -- "${last#*=}") ;;
	config=* | allow_path=*) return ;; # readline completes the path
	*=*) ;;
	*) mapfile -t matches < <(compgen -W "${names[*]}" -- "$last") ;;
	esac
	compopt +o default -o nospace
	kept=${2%"${last#*=}"}
	for match in "${matches[@]}"; do
		COMPREPLY+=("$kept$match")
	done
}

_icebergfs() {
	# COMP_WORDS is split at each '=', so take the words from the line.
	local line=${COMP_LINE:0:COMP_POINT}
	local word=${line##* }

	COMPREPLY=()
	if [[ ${line%"$word"} =~ \ -[fd]*o\ +$ ]]; then
		_icebergfs_option "$word" "$2"
	elif [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W '-f -d -o --ls --cat --help --version' -- "$word")
	fi
}

complete -o default -F _icebergfs icebergfs
