# Shared by the other scripts, which set $root first. All that it prints goes to standard error,
# so that a command's own output can be piped.
# shellcheck shell=sh disable=SC2154
venv=$root/.venv

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 2; }

make_venv() {
    found=
    for python in python3 python3.13 python3.12 python3.11 python3.14 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            found=$python
            break
        fi
    done
    [ -n "$found" ] || fail "Auditor needs Python 3.11 or newer, and none was found. Install it" \
        "with your system's package manager or from python.org, then run this again."
    "$found" -c 'import ensurepip, venv' 2>/dev/null || fail "Python's venv module is missing." \
        "On Debian or Ubuntu, run 'sudo apt-get install $found-venv', then run this again."
    say "Making a Python environment in $venv"
    rm -rf "$venv"  # Unlike venv --clear, this never empties a folder that .venv links to.
    "$found" -m venv "$venv" >&2 ||
        fail "Couldn't make $venv. Check that the folder can be written to and has room."
}

pip_install() {
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2 ||
        fail "The packages couldn't be installed; pip's reason is above. Check the connection" \
            "and run this again."
}

# What an installation depends on: the pins, and the folder, since a venv can't be moved.
stamp() { printf '%s\n' "$root"; cat "$root/$1"; }

# Makes .venv hold Auditor and the pins in the file named.
need_packages() {
    if [ -x "$venv/bin/python" ] && stamp "$1" | cmp -s - "$venv/$1.installed"; then
        return
    fi
    if ! "$venv/bin/pip" --version 2>/dev/null | grep -qF "$venv/"; then
        make_venv
    fi
    say "Installing the packages in $1. This takes a minute or two, once."
    pip_install --requirement "$root/$1"
    pip_install --no-deps --editable "$root"
    stamp requirements.txt >"$venv/requirements.txt.installed"  # The dev pins include these.
    stamp "$1" >"$venv/$1.installed"
}

font='*.[ot]t[fc]'  # The window can do with any.

# The Debian packages that Qt's wheel needs and this machine lacks.
missing_system_packages() {
    PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk '
        NR == FNR { if (!/^#/) wanted[$1] = $2; next }
        { delete wanted[$1] }
        END { for (library in wanted) printf " %s", wanted[library] }
    ' "$root/scripts/qt-libraries.txt" -
    [ -n "$(find /usr/share/fonts -name "$font" -print -quit 2>/dev/null)" ] ||
        printf ' fonts-dejavu-core'
}

# Takes "sudo" or "", then the packages as one word.
apt_install() {
    $1 apt-get update -qq >&2 </dev/null || true  # One dead source needn't stop the rest.
    # shellcheck disable=SC2086
    $1 env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends $2 >&2 </dev/null
}

# Going without them is no failure: only the window needs them.
need_system_packages() {
    command -v apt-get >/dev/null || return 0
    missing=$(missing_system_packages)
    [ -n "$missing" ] || return 0
    say "Auditor's window needs these system packages:$missing"
    sudo=
    if [ "$(id -u)" != 0 ]; then
        sudo=sudo answer=
        if [ -t 0 ] && [ -t 2 ] && command -v sudo >/dev/null; then
            printf 'Install them now with sudo? [y/N] ' >&2
            read -r answer || true
        fi
        case $answer in
            [yY]*) ;;
            *)
                say "To install them: sudo apt-get update && sudo apt-get install$missing"
                return 0
                ;;
        esac
    fi
    apt_install "$sudo" "$missing" ||
        say "They couldn't be installed; apt's reason is above. The window may not open."
}
