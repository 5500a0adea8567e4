# shellcheck shell=bash
# Finds the programs that the demo, the tests and the benchmark need, and installs into .tools
# those that are missing or not the pinned version. Source it; it expects $root to be the checkout.

tools=${root:?}/.tools
mkdir -p "$tools/bin" "$tools/plugins"
export PATH="$tools/bin:$PATH"

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Runs an installer quietly, and shows the end of its output when it fails.
quietly() {
  "$@" >"$tools/install.log" 2>&1 || {
    tail -n 15 "$tools/install.log" >&2
    return 1
  }
}

# conda_install PREFIX PACKAGE=VERSION
conda_install() {
  local manager
  for manager in micromamba mamba conda; do
    have "$manager" || continue
    say "installing $2 from conda-forge"
    rm -rf "${1:?}"
    quietly "$manager" create --yes --prefix "$1" --override-channels --channel conda-forge "$2"
    return
  done
  return 1
}

# conda_program PROGRAM PACKAGE=VERSION
conda_program() {
  local prefix=$tools/conda/${2%%=*}
  conda_install "$prefix" "$2" && ln -sf "$(find "$prefix/" -name "$1" ! -type d | head -n 1)" "$tools/bin/$1"
}

# pip_program PROGRAM REQUIREMENT...
pip_program() {
  local venv=$tools/python/$1
  have python3 || return 1
  say "installing $2 with pip"
  rm -rf "$venv"
  if ! python3 -m venv "$venv" >/dev/null 2>&1; then
    system_package python3-venv && quietly python3 -m venv "$venv" || return 1
  fi
  quietly "$venv/bin/pip" install --no-compile "${@:2}" && ln -sf "$venv/bin/$1" "$tools/bin/$1"
}

# cargo_program PROGRAM CRATE@VERSION
cargo_program() {
  say "installing $2 with cargo"
  quietly cargo install --locked --force --root "$tools" "$2"
}

# Never asks for a password: without root or passwordless sudo, the caller prints the line to run.
system_package() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if have brew; then
    say "installing $1 with brew"
    quietly brew install "$1"
    return
  fi
  if [ "$(id -u)" != 0 ]; then
    have sudo && sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n "${as_root[@]}")
  fi
  if have apt-get; then
    say "installing $1 with apt-get"
    quietly "${as_root[@]}" apt-get update && quietly "${as_root[@]}" apt-get install --yes --no-install-recommends "$1"
  elif have dnf; then
    say "installing $1 with dnf"
    quietly "${as_root[@]}" dnf install --assumeyes "$1"
  else
    return 1
  fi
}

# missing PROGRAM COMMAND
missing() { die "$1 is missing and could not be installed. Install it, then run this again: $2"; }

# unusable PROGRAM FOUND WANTED COMMAND
unusable() { die "$1: found ${2:-none}, but need $3, which could not be installed. Install it, then run this again: $4"; }

# at_least MINIMUM VERSION
at_least() { printf '%s\n' "$1" "$2" | sort -C -t . -k 1,1n -k 2,2n; }

folder_of() { dirname "$(readlink -f "$(command -v "$1")")"; }

# Prints a program's version, or nothing if it does not run.
version_of() {
  case $1 in
    # It has no --version, so the Python beside it is asked. --help fails without the server's extras.
    moto_server)
      "$1" --help >/dev/null && "$(folder_of "$1")/python3" -c 'from importlib.metadata import version; print(version("moto"))'
      ;;
    # It would start to serve.
    ministack) have "$1" && "$(folder_of "$1")/python3" -c 'from importlib.metadata import version; print(version("ministack"))' ;;
    # conda-forge's builds call themselves "dev" and "latest", so conda's record is read too.
    docker-compose | terragrunt) "$1" --version && basename "$(folder_of "$1")"/../conda-meta/"$1"-*.json ;;
    cargo-*) "$1" "${1#cargo-}" --version ;;
    *) CHECKPOINT_DISABLE=1 "$1" --version ;;
  esac 2>/dev/null | grep -Eo '[0-9]+(\.[0-9]+)+(-?(alpha|beta|rc|\.?dev)[0-9.]*)?' | head -n 1 || true
}

# need_pinned PROGRAM PIN INSTALLER COMMAND
need_pinned() {
  local wanted=${2##*[=@]} found
  found=$(version_of "$1")
  [ "$found" != "$wanted" ] || return 0
  # What an earlier pin left would hide the right version further along PATH.
  rm -f "$tools/bin/$1"
  hash -r
  [ "$(version_of "$1")" = "$wanted" ] ||
    { "$3" "$1" "$2" && hash -r && [ "$(version_of "$1")" = "$wanted" ]; } ||
    unusable "$1" "$found" "$wanted" "$4"
}

# need_conda PROGRAM PACKAGE=VERSION
need_conda() { need_pinned "$1" "$2" conda_program "micromamba install -c conda-forge $2"; }

# need_pip PROGRAM PACKAGE==VERSION
need_pip() { need_pinned "$1" "$2" pip_program "pipx install --force '$2'"; }

# For a library that tests import, with $tools/python/PACKAGE/bin/python3.
# need_python PACKAGE VERSION [REQUIREMENT...]
need_python() {
  [ -d "$(echo "$tools/python/$1"/lib/python*/site-packages/"${1//-/_}-$2".dist-info)" ] && return
  pip_program "$1" "$1==$2" "${@:3}" || missing "$1" "pip install $1==$2"
  # Tests reach it through that Python alone.
  rm -f "$tools/bin/$1"
}

# need_cargo PROGRAM CRATE@VERSION
need_cargo() { need_pinned "$1" "$2" cargo_program "cargo install --locked $2"; }

# Unpacks a package whose own files are all that is needed, so none of its scripts or dependencies run.
# need_npm PACKAGE VERSION
need_npm() {
  local folder=$tools/npm/$1
  grep -qs "\"version\": \"$2\"" "$folder/package.json" && return
  need_system npm npm
  say "fetching $1 $2 with npm"
  rm -rf "$folder"
  mkdir -p "$folder"
  quietly npm pack --ignore-scripts --pack-destination "$folder" "$1@$2" || missing "$1" "npm pack $1@$2"
  tar -xzf "$folder/$1-$2.tgz" -C "$folder" --strip-components 1
}

# need_system PROGRAM PACKAGE
need_system() {
  have "$1" || system_package "$2" || missing "$1" "sudo apt-get install $2"
}

need_rust() {
  local found
  found=$(version_of rustc)
  { have cargo && at_least 1.95 "$found"; } ||
    unusable Rust "$found" "1.95 or newer" "rustup update stable (see https://rustup.rs)"
  need_system cc gcc
}

need_moto() { need_pip moto_server 'moto[server]==5.2.7'; }

# Prints the folder that holds initdb and its siblings, of Postgres 15 or newer.
postgres_bin() {
  local initdb
  for initdb in "$(command -v initdb)" "$tools"/conda/postgresql/bin/initdb /usr/lib/postgresql/*/bin/initdb; do
    if at_least 15 "$(version_of "$initdb")"; then
      folder_of "$initdb"
      return
    fi
  done
  return 1
}

conda_postgres() {
  local prefix=$tools/conda/postgresql outside
  # Postgres refuses root, and the user it runs as instead may be unable to enter the checkout.
  if [ "$(id -u)" = 0 ] && ! su nobody -s /bin/sh -c "test -x $(printf %q "$tools")" 2>/dev/null; then
    outside=$(mktemp -d /var/tmp/ensured-postgres.XXXXXX)
    chmod 755 "$outside"
    mkdir -p "$tools/conda"
    conda_install "$outside/postgresql" postgresql=18.6 && ln -sfn "$outside/postgresql" "$prefix"
  else
    conda_install "$prefix" postgresql=18.6
  fi
}

need_postgres() {
  local bin
  postgres_bin >/dev/null || conda_postgres || system_package postgresql || true
  bin=$(postgres_bin) ||
    unusable Postgres "$(version_of initdb)" "15 or newer" "micromamba install -c conda-forge postgresql=18.6"
  export PATH="$tools/bin:$bin:$PATH"
}

# For a machine without conda. It leaves the provider where conda would.
# terraform_install PREFIX NAMESPACE/NAME VERSION
terraform_install() {
  say "installing $2 $3 with terraform"
  rm -rf "${1:?}"
  mkdir -p "$1"
  printf 'terraform {\n  required_providers {\n    pinned = { source = "%s", version = "%s" }\n  }\n}\n' "$2" "$3" >"$1/main.tf"
  quietly env -u TF_CLI_CONFIG_FILE -u TF_PLUGIN_CACHE_DIR -u TF_DATA_DIR CHECKPOINT_DISABLE=1 terraform -chdir="$1" init -input=false &&
    mv "$1/.terraform/providers" "$1/plugins"
}

# need_provider NAME VERSION [NAMESPACE]
need_provider() {
  local prefix=$tools/conda/provider-$1 namespace=${3:-hashicorp} found registry
  found=$(ls "$tools/plugins/registry.opentofu.org/$namespace/$1" 2>/dev/null) || true
  if [ "$found" != "$2" ]; then
    conda_install "$prefix" "terraform-provider-$1=$2" || terraform_install "$prefix" "$namespace/$1" "$2" ||
      unusable "the $1 provider" "$found" "$2" "micromamba create -p $prefix -c conda-forge terraform-provider-$1=$2"
    for registry in registry.terraform.io registry.opentofu.org; do
      # Terraform would take the newest of several versions.
      rm -rf "$tools/plugins/$registry/$namespace/$1"
      mkdir -p "$tools/plugins/$registry/$namespace/$1"
      # Hard links, because OpenTofu skips a symbolic one.
      cp -al "$prefix"/plugins/*/*/"$1/$2" "$tools/plugins/$registry/$namespace/$1/"
    done
  fi
  write_terraform_config
}

write_terraform_config() {
  local provider mirrored=""
  for provider in "$tools"/plugins/*/*/*; do
    [ -d "$provider" ] && mirrored+="\"${provider#"$tools/plugins/"}\", "
  done
  cat >"$tools/terraformrc" <<CONFIG
provider_installation {
  filesystem_mirror {
    path = "$tools/plugins"
  }
  direct {
    exclude = [$mirrored]
  }
}
CONFIG
  export TF_CLI_CONFIG_FILE=$tools/terraformrc
}

# Makes it impossible for anything started from here to reach a real AWS account.
# stay_on_loopback AWS_ENDPOINT
stay_on_loopback() {
  unset "${!AWS_@}" "${!ENSURED_@}" DATABASE_URL
  export AWS_EC2_METADATA_DISABLED=true CHECKPOINT_DISABLE=1 AWS_ENDPOINT_URL=$1 AWS_REGION=us-east-1
  export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing
  export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
  export NO_PROXY=127.0.0.1,localhost${NO_PROXY:+,$NO_PROXY}
}

# What every script needs to run the service and apply a configuration.
need_basics() {
  need_rust
  need_system curl curl
  need_postgres
  need_moto
  need_conda terraform terraform=1.15.5
  need_provider http 3.6.0
}

# Sets $ensured to the binary.
# build PROFILE [CARGO_FLAG...]
build() {
  local profile=$1
  cargo build --locked --manifest-path "$root/Cargo.toml" --profile "$@"
  # shellcheck disable=SC2034 # read by the scripts that source this file
  ensured=${CARGO_TARGET_DIR:-$root/target}/${profile/dev/debug}/ensured
}
