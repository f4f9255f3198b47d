# Completion for gpudig. Commands, flags and their choices come from the help.

function __gpudig_commands
    gpudig --help | string replace -rf '^  gpudig ([a-z]+) .*  ' '$1\t'
end

# Prints the command on the line, if there is one.
function __gpudig_command
    set -l words (commandline -opc)
    set -l names (__gpudig_commands | string split -f1 \t)
    for word in $words[2..-1]
        contains -- $word $names && echo $word && return
    end
end

# Usage: __gpudig_column KEY ARGUMENT...
function __gpudig_column
    set -l words (commandline -opc | string replace -r '^~' $HOME)
    set -l command (__gpudig_command)
    for word in $words[2..-1]
        test -e $word -a $word != "$command" || continue
        $words[1] $argv[2..-1] $word --format csv --columns $argv[1] 2>/dev/null | sed 1d
        return
    end
end

function __gpudig_ids
    set -l parent (commandline -ct | string replace -r '^--node=' '' | string replace -r '/?[^/]*$' /)
    __gpudig_column id tree --depth 1 --node $parent
end

# The complaint about a wrong key lists the right ones.
function __gpudig_keys
    set -l words (commandline -opc | string replace -r '^~' $HOME)
    set -l arguments (string match -r -- '--by[= ]\w+' "$words" | string replace ' ' =)
    set -l command (__gpudig_command)
    switch "$command"
        case check
            set arguments --require 1
        case compat
            set arguments --gpu sm_90
        case diff
            set -a arguments /bin/sh
    end
    set -l before (commandline -ct | string replace -r '^--\w+=' '' | string replace -r '\w*$' '')
    printf '%s\n' "$before"($words[1] $command /bin/sh $arguments --columns . 2>&1 |
        string replace -rf '^The keys are: ' '' | string split ', ')
end

# Usage: __gpudig_flags [COMMAND]
function __gpudig_flags
    gpudig $argv --help | string replace -rf '^  (?:-(.), )?--([a-z-]+) ([^ ]*) +' '$1|$2|$3|' |
        while read -ld '|' letter flag value purpose
            set -l takes
            switch $flag
                case node
                    set takes -xa '(__gpudig_ids)'
                case target '*-target'
                    set takes -xa '(__gpudig_column target summary)'
                case kind by format
                    set takes -xa (string replace -ra '^.*: |,| or' '' $purpose)
                case gpu
                    set takes -xa 'sm_{75,80,86,89,90,100,120} gfx{90a,942,950,1030,1100,1201} A100 H100 B200 MI300X'
                case sort columns
                    set takes -xa '(__gpudig_keys)'
                case output profile disassembler
                    set takes -r
                case '*'
                    test -z "$value" || set takes -x
            end
            test -z "$letter" || set -a takes -s $letter
            complete -c gpudig -n "string match -q -- 'x$argv' x(__gpudig_command; echo)[1]" -l $flag -d $purpose $takes
        end
end

complete -c gpudig -n 'test (count (commandline -opc)) = 1' -a '(__gpudig_commands)'
__gpudig_flags
for command in (__gpudig_commands | string split -f1 \t)
    __gpudig_flags $command
end
