# shellcheck shell=bash
# Sourced by the scripts that fetch programs. The cache is outside the checkout, so that fresh clones reuse it, and
# is where Go's os.UserCacheDir points, so that tests find it with no setting.

if [[ $(uname) == Darwin ]]; then
  cache=$HOME/Library/Caches/reseat
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/reseat
fi

# conda_install PREFIX SPEC... fails where there is no micromamba, or no build for this platform.
conda_install() {
  local prefix=$1
  shift
  command -v micromamba >/dev/null || return 1
  [[ -e $prefix/.complete ]] && return
  echo "Installing $* from conda-forge." >&2
  rm -rf "$prefix"
  micromamba create --yes --quiet --root-prefix "$cache/mamba" --prefix "$prefix" \
    --override-channels --channel conda-forge "$@" >&2 && touch "$prefix/.complete"
}
