import org.jspecify.annotations.NullMarked;

/** The JUnit 5 extension that runs a test in several ranks. */
@NullMarked
module io.oriel.tests {
    requires transitive io.oriel.mpi;
    requires transitive org.junit.jupiter.api;
    requires io.oriel.launcher;
    requires static org.jspecify;

    exports io.oriel.junit;

    opens io.oriel.junit to
            org.junit.platform.commons;
}
