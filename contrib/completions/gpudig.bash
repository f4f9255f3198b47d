# shellcheck shell=bash
# Completion for gpudig. It needs nothing from the bash-completion package.

_gpudig_flags() {
    local select='--target --kind' table='--where --sort --columns --limit --format'
    local disassemble='--disassembler --timeout'
    echo --jobs --memory --max-object --no-scan --help --version
    [[ $1 == diff ]] || echo --node
    [[ -z $1 ]] || echo --output
    case $1 in
    '') echo "--gpu --format --no-mouse $disassemble" ;;
    summary) echo "$select $table" ;;
    tree) echo "--depth --all $table" ;;
    kernels | size) echo "--functions --family --by $select $table" ;;
    export) echo --depth --all ;;
    extract) echo --stored ;;
    disasm) echo "$disassemble" ;;
    compat) echo "--family --gpu $select $table" ;;
    check) echo "--functions --family --gpu --require $select $table" ;;
    diff) echo "--functions --family --no-mouse $select $table $disassemble" ;;
    esac
}

# Usage: _gpudig_column KEY ARGUMENT...
_gpudig_column() {
    [[ -n $input ]] && "$program" "${@:2}" "$input" --format csv --columns "$1" 2>/dev/null | sed 1d
}

# The table of a file without GPU code is only its header.
_gpudig_keys() {
    local arguments=()
    [[ ${COMP_WORDS[*]} =~ --by[\ =]+([a-z]+) ]] && arguments=(--by "${BASH_REMATCH[1]}")
    [[ $command != check ]] || arguments=(--require 1)
    [[ $command != compat ]] || arguments=(--gpu sm_90)
    [[ $command != diff ]] || arguments=(/bin/sh)
    "$program" "$command" /bin/sh "${arguments[@]}" --format csv 2>/dev/null | tr , ' '
}

# Fails if the flag takes no value.
_gpudig_values() {
    case $1 in
    --node) _gpudig_column id tree --depth 1 --node "${word%/*}/" ;;
    --target) _gpudig_column target summary ;;
    --kind) echo cubin ptx amdgpu spirv lto-ir bitcode ;;
    --by) echo family kernel && { [[ $command != size ]] || echo target object duplicate; } ;;
    --gpu) echo sm_{75,80,86,89,90,100,120} gfx{90a,942,950,1030,1100,1201} A100 H100 B200 MI300X ;;
    --format) echo table csv json jsonl ;;
    --sort | --columns) _gpudig_keys ;;
    --depth | --family | --require | --where | --limit | --timeout) ;;
    --output | -o | --disassembler | --jobs | -j | --memory | --max-object) ;;
    *) return 1 ;;
    esac
    return 0
}

_gpudig() {
    local program=${1/#\~/$HOME} word=$2 flag=$3 command='' input='' choices prefix='' i
    local commands='summary tree kernels export extract disasm size compat check diff'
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
        --output | -o | --disassembler) compopt -o default ;;
        --node) compopt -o nospace ;;
        --sort | --columns)
            compopt -o nospace
            prefix=${word%"${word##*[,-]}"}
            ;;
        esac
    elif [[ $word == -* ]]; then
        choices=$(_gpudig_flags "$command")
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
