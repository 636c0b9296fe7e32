# Completion of voxhalo. The command itself says what may come next.
function __voxhalo_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l option (string match --regex -- '^-[^=]*=' "$typed")
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    for line in ($program --complete $words[2..] "$typed" 2>/dev/null)
        if test "$line" = :files
            # What fish offers a command that it does not know is paths.
            complete --do-complete "__voxhalo_unknown $typed"
        else
            printf '%s\n' "$option$line"
        end
    end
end
complete --command voxhalo --no-files --arguments '(__voxhalo_complete)'
