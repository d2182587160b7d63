# shellcheck shell=bash
# Bash completion for cudl. Commands and options come from --help, so they match the installed tool.

# Offers the words that start with $1.
_cudl_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1")
}

_cudl() {
    local tool=${1/#\~\//$HOME/} word=$2 previous=$3 place help
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        help=$("$tool" --help 2>/dev/null) || return
        _cudl_offer "$word" "--help --version $(
            sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help"
        )"
        return
    fi

    # What follows `cudl sim --` is another program's command line.
    for ((place = 2; place < COMP_CWORD; place++)); do
        [[ ${COMP_WORDS[place]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((place + 1))
        elif ((place + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return
    done

    # With nothing offered, as for an option's value, bash completes file names.
    help=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
    if [[ $word == -* ]]; then
        _cudl_offer "$word" "--help $(
            sed -nE 's/^ +(-[[:alnum:]]( [A-Z]+)?, )?(--[a-z][a-z0-9-]*).*/\3/p' <<<"$help"
        )"
    elif [[ $previous == "${COMP_WORDS[1]}" ]]; then
        # Actions, which the usage lines give in lower case: `cudl cache [list|clear]`.
        _cudl_offer "$word" "$(
            sed -nE '1,/^$/s/^(Usage:)? +cudl [a-z]+ //p' <<<"$help" | tr -s '[]|{} ' '\n' |
                grep -xE '[a-z]+'
        )"
    fi
}

complete -o default -F _cudl cudl
