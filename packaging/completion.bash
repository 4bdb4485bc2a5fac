# shellcheck shell=bash
# Bash completion for sonde. It asks sonde itself for commands, options and values, so it is never
# out of date. The helpers see the local variables of _sonde.

# Offers those of the words on standard input that begin with the one being typed.
_sonde_offer() {
    local word
    while read -r word; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$kept$word")
    done
    compopt +o default 2>/dev/null
    return 0
}

_sonde_commands() {
    "$sonde" help | sed -n '/^Commands:/,/^$/s/^  \([^ ]\+\).*/\1/p'
}

# Each spelling of each option on a line, followed by the name of its value if it takes one.
_sonde_options() {
    "$sonde" help "$@" 2>/dev/null | awk -F '  +' '/^ +-/ && match($0, /[^ ]/) <= 12 {
        count = split($2, words, / /)
        for (i = 1; i <= count && words[i] ~ /^-/; i = next_option) {
            for (last = i; words[last] ~ /,$/; last++);
            next_option = last + 1
            value = words[next_option] ~ /^[A-Z]/ ? words[next_option++] : ""
            for (; i <= last; i++) { sub(/,$/, "", words[i]); print words[i], value }
        }
    }'
}

_sonde_value_name() {
    awk -v option="$1" '$1 == option { print $2; exit }' <<<"$options"
}

_sonde_views() {
    "$sonde" help report | sed -n '/^Views:/,/^$/{/^ /!d; s/([^)]*)//g; p}' |
        sed 's/^  [a-z_]\+  .*,.*/#&/; s/^#  [a-z_]\+//' | grep -oE '[a-z_]+' | sort -u
}

# The refusal of a format names those that there are.
_sonde_formats() {
    "$sonde" "$command" --format '?' 2>&1 | sed -n "s/.* takes \(.*\), not '.*/\1/p" |
        grep -oE '[^ ,]+' | grep -vx or
}

# Without an offer, bash completes the names of files.
_sonde_value() {
    case $1:$2 in
    --format:*) _sonde_offer < <(_sonde_formats) ;;
    --arch:*) _sonde_offer < <("$sonde" loop --list-archs | grep -oE '^[^ ]+') ;;
    *:VIEW*)
        kept=${current%"${current##*,}"} current=${current##*,}
        _sonde_offer < <(_sonde_views)
        ;;
    *:FILE | *:PATH | *:DIR | *:ELF) ;;
    *:*'|'*) _sonde_offer < <(tr '|' '\n' <<<"$2" | grep -vx '[A-Z]') ;;
    *) _sonde_offer </dev/null ;;
    esac
}

# The index of the word at which the program of `sonde run` starts, if the line has come so far.
_sonde_program_index() {
    local at=2
    while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} == -* ]]; do
        [[ ${COMP_WORDS[at]} == -- ]] && echo $((at + 1)) && return
        [[ $(_sonde_value_name "${COMP_WORDS[at]}") ]] && ((at++))
        # Bash makes words of their own of = and :, as in --cache-levels=32K:8.
        [[ ${COMP_WORDS[at]-} == = ]] && ((at++))
        while [[ ${COMP_WORDS[at + 1]-} == [:=] ]]; do ((at += 2)); done
        ((at++))
    done
    if ((at < COMP_CWORD)) || [[ $at == "$COMP_CWORD" && $current != -* ]]; then echo "$at"; fi
}

_sonde_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)) && [[ $current != */* ]]; then
        _sonde_offer < <(compgen -c -- "$current")
    fi
}

_sonde() {
    local sonde=${1/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} kept='' options value program
    COMPREPLY=()
    command -v -- "$sonde" >/dev/null || return 0
    if ((COMP_CWORD == 1)) && [[ $current == -* ]]; then
        _sonde_offer < <(_sonde_options | cut -d ' ' -f 1)
        return
    elif ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _sonde_offer < <(_sonde_commands)
        return
    fi
    options=$(_sonde_options "$command")
    [[ $command == run ]] && program=$(_sonde_program_index)
    [[ $current == = ]] && current=''
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    value=$(_sonde_value_name "$previous")
    if [[ ${program-} ]]; then
        _sonde_program "$program"
    elif [[ $value ]]; then
        _sonde_value "$previous" "$value"
    elif [[ $current == -* ]]; then
        _sonde_offer < <(printf '%s\n--help\n' "$options" | cut -d ' ' -f 1 | sort -u)
    fi
}

complete -o default -F _sonde sonde
