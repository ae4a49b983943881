# shellcheck shell=bash
# Installs pinned, checksummed packages into the user's cache folder.

cache="${XDG_CACHE_HOME:-$HOME/.cache}/strake"

say() { echo "strake: $*" >&2; }

fail() {
  say "$*"
  exit 1
}

# require PROGRAM ADVICE
require() { command -v "$1" >/dev/null || fail "$1 is missing: $2."; }

# A short name for the bytes on standard input.
digest() { sha256sum | cut -c1-12; }

# The lines of a lock file that are not comments.
entries() { grep -v '^#' "$1"; }

# once FOLDER COMMAND...: runs `COMMAND... FOLDER` unless that has succeeded
# before. One process does the work while others wait, and what an interrupted
# attempt left in FOLDER is cleared. Downloads are kept elsewhere, so they are
# not repeated.
once() {
  local folder=$1
  shift
  [[ -e "$folder/.complete" ]] && return
  require flock "install util-linux"
  mkdir -p "$cache"
  (
    if ! flock --nonblock 9; then
      say "waiting for another set-up to finish"
      flock 9
    fi
    [[ -e "$folder/.complete" ]] && exit
    rm -rf "$folder"
    "$@" "$folder" >&2
    touch "$folder/.complete"
  ) 9>"$cache/install.lock"
}

# install_conda_packages LOCK_FILE PREFIX
install_conda_packages() {
  local lock_file=$1 prefix=$2 specs spec sha256
  require micromamba "install it and put it on your PATH, or use Bazelisk"
  mapfile -t specs < <(entries "$lock_file" | cut -d' ' -f1)
  say "installing ${#specs[@]} conda-forge packages into $prefix"
  # micromamba lists every prefix in ~/.conda, so it gets a home of its own,
  # with the user's settings in it.
  mkdir -p "$cache/conda"
  ln -sf "$HOME/.condarc" "$HOME/.mambarc" "$cache/conda"
  HOME="$cache/conda" XDG_CACHE_HOME="$cache/conda" micromamba create --yes --quiet \
    --root-prefix "$cache/conda" --prefix "$prefix" --no-deps \
    --override-channels --channel conda-forge "${specs[@]}" ||
    fail "micromamba could not install the packages in $lock_file"
  # micromamba has checked each download against the sum that it records.
  while read -r spec sha256; do
    grep -q "\"$sha256\"" "$prefix/conda-meta/${spec//=/-}.json" ||
      fail "$spec does not have the checksum in $lock_file"
  done < <(entries "$lock_file")
}

# private_apt KIND SUITE ARGUMENTS...: apt-get on this machine's Debian mirror,
# with lists of our own, so that it needs no root and changes nothing.
private_apt() {
  local kind=$1 suite=$2 state="$cache/apt/$1-$2" mirror type=deb
  shift 2
  local options=(
    -qq -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)"
    -o APT::Architectures::=arm64 -c "$state/no-hooks.conf"
  )
  if [[ " ${updated_lists:-} " != *" $state "* ]]; then
    require apt-get "this set-up needs Debian, so use Bazelisk here"
    # shellcheck disable=SC2016  # apt-get expands the format.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
      grep -m1 '/debian/$') ||
      fail "apt has no Debian mirror: add one, or use Bazelisk"
    [[ $kind == source ]] && type=deb-src
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke \
      Post-Invoke-Success >"$state/no-hooks.conf"
    echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
      "$mirror $suite main" >"$state/sources.list"
    apt-get "${options[@]}" update
    updated_lists+=" $state"
  fi
  apt-get "${options[@]}" "$@"
}

# unpack_debian_package KIND SUITE PACKAGE SHA256 FOLDER
unpack_debian_package() {
  local kind=$1 suite=$2 package=$3 sha256=$4 folder=$5
  local archive="$cache/downloads/$sha256" scratch="$cache/downloads/partial"
  if [[ ! -e $archive ]]; then
    say "downloading $package from Debian $suite"
    rm -rf "$scratch"
    mkdir -p "$scratch"
    pushd "$scratch" >/dev/null || exit
    if [[ $kind == source ]]; then
      private_apt "$kind" "$suite" source --tar-only "$package" >/dev/null
      mv ./*.orig.tar.gz archive
    else
      private_apt "$kind" "$suite" download "$package"
      mv ./*.deb archive
    fi
    sha256sum --check --status <<<"$sha256  archive" ||
      fail "Debian $suite has no $package with the pinned checksum $sha256"
    mv archive "$archive"
    popd >/dev/null || exit
  fi
  mkdir -p "$folder"
  if [[ $kind == source ]]; then
    tar --extract --no-same-owner --strip-components=1 -f "$archive" -C "$folder"
  else
    dpkg-deb --extract "$archive" "$folder"
  fi
}
