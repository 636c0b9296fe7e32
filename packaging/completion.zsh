#compdef voxhalo
# The command itself says what may come next.
local -a lines offers
local result=1
lines=(${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
offers=(${${lines:#:files}/$'\t'/:})
compset -P 1 '-*='
_describe voxhalo offers && result=0
[[ $lines[-1] == :files ]] && _files && result=0
return result
