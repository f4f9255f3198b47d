# shellcheck shell=bash
# Completion for gpudig. It needs nothing from the bash-completion package.
# Commands, flags and their choices come from the help.

# Usage: _gpudig_column KEY ARGUMENT...
_gpudig_column() {
    [[ -n $input ]] && "$program" "${@:2}" "$input" --format csv --columns "$1" 2>/dev/null | sed 1d
}

_gpudig_help() {
    "$program" ${command:+"$command"} --help 2>/dev/null
}

# The complaint about a wrong key lists the right ones.
_gpudig_keys() {
    local arguments=()
    [[ ${COMP_WORDS[*]} =~ --by[\ =]+([a-z]+) ]] && arguments=(--by "${BASH_REMATCH[1]}")
    [[ $command != check ]] || arguments=(--require 1)
    [[ $command != compat ]] || arguments=(--gpu sm_90)
    [[ $command != diff ]] || arguments+=(/bin/sh)
    "$program" "$command" /bin/sh "${arguments[@]}" --columns . 2>&1 | sed -n 's/,//g; s/^The keys are: //p'
}

# Fails if the flag takes no value.
_gpudig_values() {
    case $1 in
    --node) _gpudig_column id tree --depth 1 --node "${word%/*}/" ;;
    --target | --*-target) _gpudig_column target summary ;;
    --kind | --by | --format) _gpudig_help | sed -En "s/,| or//g; s/^  $1 .*: //p" ;;
    --gpu) echo sm_{75,80,86,89,90,100,120} gfx{90a,942,950,1030,1100,1201} A100 H100 B200 MI300X ;;
    --sort | --columns) _gpudig_keys ;;
    -o | -j) ;;
    --[a-z]*) [[ $(_gpudig_help) =~ "$1 "[A-Z] ]] || return 1 ;;
    *) return 1 ;;
    esac
    return 0
}

_gpudig() {
    local program=${1/#\~/$HOME} word=$2 flag=$3 command='' input='' choices prefix='' i
    local commands
    commands=$(_gpudig_help | sed -En 's/^  gpudig ([a-z]+) .*/\1/p' | tr '\n' ' ')
    for ((i = 1; i < COMP_CWORD; i++)); do
        local earlier=${COMP_WORDS[i]//[\\\'\"]/}
        earlier=${earlier/#\~/$HOME}
        if [[ -z $command$input && " $commands " == *" $earlier "* ]]; then
            command=$earlier
        elif [[ -z $input && -e $earlier ]]; then
            input=$earlier
        fi
    done
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]} # bash splits --flag=value in three

    if choices=$(_gpudig_values "$flag"); then
        case $flag in
        --output | -o | --profile | --disassembler) compopt -o default ;;
        --node) compopt -o nospace ;;
        --sort | --columns)
            compopt -o nospace
            prefix=${word%"${word##*[,-]}"}
            ;;
        esac
    elif [[ $word == -* ]]; then
        choices=$(_gpudig_help | sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p')
    else
        compopt -o default # file names, if no command matches
        [[ -n $command$input ]] || choices=$commands
        if [[ -n $choices ]]; then
            compopt -o filenames
            mapfile -t COMPREPLY < <(compgen -f -- "$word")
        fi
    fi
    # Not by compgen -W, which would expand what a file has put in a target's name.
    local choice
    while read -r choice; do
        [[ -z $choice || $prefix$choice != "$word"* || $choice == *[^[:alnum:]_/@%:.+-]* ]] ||
            COMPREPLY+=("$prefix$choice")
    done <<<"${choices// /$'\n'}"
}

complete -F _gpudig gpudig
