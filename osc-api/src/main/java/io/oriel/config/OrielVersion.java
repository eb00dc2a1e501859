package io.oriel.config;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** Oriel's version. It comes from a resource, because a jar that an application merges Oriel into has a manifest of its own. */
public final class OrielVersion {
    private OrielVersion() {}

    public static String get() {
        try (InputStream resource = Objects.requireNonNull(OrielVersion.class.getResourceAsStream("version.txt"))) {
            return new String(resource.readAllBytes(), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
