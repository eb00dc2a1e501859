package io.oriel;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.LinkedHashMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The attributes that the application has stored on one window. Any thread may call it. */
final class Attributes {
    private final Window window;
    private final LinkedHashMap<AttributeKey<?>, Object> values = new LinkedHashMap<>();

    Attributes(Window window) {
        this.window = window;
    }

    synchronized <T> Optional<T> get(AttributeKey<T> key) {
        return Optional.ofNullable(values.get(checked(key))).map(key::cast);
    }

    synchronized <T> void set(AttributeKey<T> key, @Nullable T value) {
        if (value == null) {
            throw new OrielException(ErrorClass.ARG, "the value is null; to remove one, call deleteAttribute");
        }
        delete(key);
        values.put(key, value);
    }

    synchronized void delete(AttributeKey<?> key) {
        Object value = values.get(checked(key));
        if (value != null) {
            key.deleted(window, value);
            values.remove(key);
        }
    }

    /** Deletes all attributes, the newest first. */
    synchronized void clear() {
        while (!values.isEmpty()) {
            delete(values.sequencedKeySet().getLast());
        }
    }

    private static AttributeKey<?> checked(@Nullable AttributeKey<?> key) {
        if (key == null) {
            throw new OrielException(ErrorClass.KEYVAL, "the attribute key is null");
        }
        return key;
    }
}
