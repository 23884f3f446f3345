# shellcheck shell=bash disable=SC2034
# What Debian 12 and 13 need to build and test icebergfs. Sourced by the scripts that do so.

BUILD_PACKAGES=(
	build-essential meson ninja-build pkg-config
	libavro-dev libbrotli-dev libbz2-dev libcurl4-openssl-dev libdeflate-dev libdragonbox-dev
	libexpat1-dev libfuse3-dev libjansson-dev liblz4-dev libmariadb-dev libmurmurhash-dev libpq-dev
	libroaring-dev libsnappy-dev libsqlite3-dev libssl-dev libutf8proc-dev libxxhash-dev
	libyaml-dev libzstd-dev
)
# Beside the libraries: fusermount3, time zones for ORC, and roots for TLS.
RUN_PACKAGES=(fuse3 tzdata ca-certificates)
# Libraries that are loaded when they are first needed.
OPTIONAL_PACKAGES=(libcurl4 libmariadb3 libpq5)
TEST_PACKAGES=(
	check python3-pytest python3-pytest-xdist python3-zstandard
	bsdextrautils busybox gawk git jq less mawk openssl ripgrep rsync rust-coreutils tree zsh
)

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
	local package missing=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian. Going on as if these were installed: $*" >&2
		return 0
	fi
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}"
	# One source that does not answer need not be one that has these packages.
	as_root apt-get -qq update || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 \
		install --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [MESON_OPTION...], from the top of the repository.
configure() {
	local again=() output

	[[ -e $1/build.ninja ]] && again=(--reconfigure)
	output=$(meson setup "${again[@]}" "$@" 2>&1) && return
	echo "$output" >&2
	return 1
}

# build FOLDER [MESON_OPTION...]: the program alone. Shows progress only on a terminal.
build() {
	local quiet=()

	[[ -t 1 ]] || quiet=(--quiet)
	configure "$@" && ninja -C "$1" "${quiet[@]}" icebergfs
}
