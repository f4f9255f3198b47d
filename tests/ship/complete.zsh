# Usage: zsh -f complete.zsh LINE
# Only the line editor completes, so this types into a second zsh. There Tab inserts every match,
# and Ctrl-T prints the line.
zmodload zsh/zpty
if [[ ! -o interactive ]]; then
    zpty editor TERM=dumb zsh -f
    zpty -w editor "source $0"
    zpty -r editor output '*ready>*'
    zpty -wn editor $1$'\t\C-T'
    zpty -r editor output '*end of line*'
    typed=(${(z)${:-${1}x}})
    print -r -- $output | tr -d '\r' | sed -n 's/[=,]$//; s/^word //p' | tail -n +$#typed
    exit
fi

fpath=(contrib/completions $fpath)
autoload compinit && compinit -uD
zstyle ':completion:every:*' completer _all_matches _complete
zstyle ':completion:every:*' insert true
zle -C every complete-word _generic

show() {
    print -rl -- '' 'word '${^${(z)BUFFER}} 'end of line'
}
zle -N show
bindkey -e '^I' every '^T' show
PS1='ready>'
