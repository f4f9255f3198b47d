# Completion for gpudig.

# Prints the command on the line, or "explore".
function __gpudig_command
    set -l words (commandline -opc)
    set -l named (string match -r -- \
        '^(?:summary|tree|kernels|export|extract|disasm|size|compat|check|diff)$' $words[2..-1] '') explore
    echo $named[1]
end

# Usage: __gpudig_column KEY ARGUMENT...
function __gpudig_column
    set -l words (commandline -opc | string replace -r '^~' $HOME)
    for word in $words[2..-1]
        test -e $word -a $word != (__gpudig_command) || continue
        $words[1] $argv[2..-1] $word --format csv --columns $argv[1] 2>/dev/null | sed 1d
        return
    end
end

function __gpudig_ids
    set -l parent (commandline -ct | string replace -r '^--node=' '' | string replace -r '/?[^/]*$' /)
    __gpudig_column id tree --depth 1 --node $parent
end

# The table of a file without GPU code is only its header.
function __gpudig_keys
    set -l words (commandline -opc | string replace -r '^~' $HOME)
    set -l arguments (string match -r -- '--by[= ]\w+' "$words" | string replace ' ' =)
    switch (__gpudig_command)
        case check
            set arguments --require 1
        case compat
            set arguments --gpu sm_90
        case diff
            set arguments /bin/sh
    end
    set -l before (commandline -ct | string replace -r '^--\w+=' '' | string replace -r '\w*$' '')
    printf '%s\n' "$before"($words[1] (__gpudig_command) /bin/sh $arguments --format csv 2>/dev/null |
        string split ,)
end

# Usage: __gpudig_flag COMMANDS NAME DESCRIPTION [ARGUMENT OF complete]...
function __gpudig_flag
    complete -c gpudig -n "contains (__gpudig_command) $argv[1]" -l $argv[2] -d $argv[3..-1]
end

set -l first complete -c gpudig -n 'test (count (commandline -opc)) = 1' -a
$first summary -d 'Objects, kernels and bytes for each target'
$first tree -d 'The nodes, with their ids'
$first kernels -d 'Registers, spills, memory and parameters'
$first export -d 'A subtree as JSON'
$first extract -d 'The bytes of a node'
$first disasm -d 'The instructions of a kernel'
$first size -d 'What the bytes are spent on'
$first compat -d 'Which kernels a GPU gets, and why'
$first check -d 'A gate for CI'
$first diff -d 'What has changed between two builds'

set -l selecting 'summary kernels size compat check diff'
set -l tables "$selecting tree"
set -l writing "$tables export extract disasm"
set -l every "$writing explore"

__gpudig_flag (string replace diff '' $every) node 'Start at this node' -xa '(__gpudig_ids)'
__gpudig_flag 'tree export' depth 'Go so many levels down at most' -x
__gpudig_flag 'tree export' all 'Also sections, symbols and host files'
__gpudig_flag $selecting target 'Only code for this target' -xa '(__gpudig_column target summary)'
__gpudig_flag $selecting kind 'Only this kind of code' -xa 'cubin ptx amdgpu spirv lto-ir bitcode'
__gpudig_flag 'kernels size check diff' functions 'Device functions too'
__gpudig_flag 'kernels size compat check diff' family 'Only the kernels of this family' -x
__gpudig_flag kernels by 'What a row is' -xa 'kernel family'
__gpudig_flag size by 'What a row is' -xa 'target object family kernel duplicate'
__gpudig_flag 'explore compat check' gpu 'The GPU to judge for' \
    -xa 'sm_{75,80,86,89,90,100,120} gfx{90a,942,950,1030,1100,1201} A100 H100 B200 MI300X'
__gpudig_flag check require 'What every kernel must satisfy' -x
__gpudig_flag $tables where 'Filter the rows' -x
__gpudig_flag $tables sort 'Order by these keys' -xa '(__gpudig_keys)'
__gpudig_flag $tables columns 'Print these keys' -xa '(__gpudig_keys)'
__gpudig_flag $tables limit 'Print only the first rows' -x
__gpudig_flag "$tables explore" format 'How to print the table' -xa 'table csv json jsonl'
__gpudig_flag extract stored 'The bytes as stored, not decoded'
__gpudig_flag $writing output 'Write to a file' -s o -r
__gpudig_flag 'explore disasm diff' disassembler 'The disassembler to run' -r
__gpudig_flag 'explore disasm diff' timeout 'Seconds for the disassembler' -x
__gpudig_flag 'explore diff' no-mouse 'Leave the mouse to the terminal'
__gpudig_flag $every jobs Threads -s j -x
__gpudig_flag $every memory 'Cache of decoded bytes' -x
__gpudig_flag $every max-object 'Largest decoded object' -x
__gpudig_flag $every no-scan 'Read named sections only'
__gpudig_flag $every help 'Show the help' -s h
__gpudig_flag $every version 'Show the version' -s V
