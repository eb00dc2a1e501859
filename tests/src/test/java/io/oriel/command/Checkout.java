package io.oriel.command;

import java.nio.file.Path;

/** A fresh clone of the sources as they are now, committed or not. */
final class Checkout {
    private static final String SCRIPT = """
            set -e
            git init --quiet --bare "$0/origin.git"
            git() { command git --git-dir="$0/origin.git" --work-tree=. -c user.name=test -c user.email=test@localhost "$@"; }
            git add --all
            git commit --quiet --no-gpg-sign --message=sources
            command git clone --quiet "file://$0/origin.git" "$0/$1"
            """;

    private Checkout() {}

    static Path cloneInto(Path folder, String name) {
        Command.of("sh", "-c", SCRIPT, folder.toString(), name)
                .in(Command.ROOT)
                .run()
                .assertStatus(0);
        return folder.resolve(name);
    }
}
