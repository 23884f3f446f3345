# shellcheck shell=bash disable=SC2034
# The last release, whose paths, options and output must go on working.
RELEASE=0761af8
