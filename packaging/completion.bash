# Completion of voxhalo for bash-completion. The command itself says what may come next.
# shellcheck shell=bash
_voxhalo() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword line
    _init_completion -n =:@ || return
    local program=${words[0]/#\~\//$HOME/} typed=("${words[@]:1:cword-1}" "$cur")
    [[ $cur == -*=* ]] && cur=${cur#*=}
    while IFS= read -r line; do
        if [[ $line == :files ]]; then
            _filedir
        else
            COMPREPLY+=("${line%%$'\t'*}")
        fi
    done < <("$program" --complete "${typed[@]}" 2>/dev/null)
}
complete -F _voxhalo voxhalo
