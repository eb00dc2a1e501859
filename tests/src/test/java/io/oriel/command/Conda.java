package io.oriel.command;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** The packages that {@code bin/test} installs from conda-forge. */
public final class Conda {
    private Conda() {}

    /**
     * Returns the folder that has this name in the script. It contains {@code bin}, {@code lib} and {@code include}.
     */
    public static Path folder(String name) {
        String usual = System.getenv("HOME") + "/.cache/oriel/conda";
        Path folder = Path.of(System.getenv().getOrDefault("ORIEL_TEST_CONDA", usual), name);
        assertTrue(
                Files.exists(folder.resolve("installed")),
                () -> folder + " is missing: run 'bin/test --all --install'");
        return folder;
    }
}
