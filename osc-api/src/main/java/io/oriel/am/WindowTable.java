package io.oriel.am;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A map from window ids to values, whose look-up allocates nothing. One thread uses it at a time. */
public final class WindowTable<T> {
    /** A mutable key that every look-up reuses, where a {@code Long} would have to be allocated. */
    private static final class Key {
        long id;

        Key(long id) {
            this.id = id;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && key.id == id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    private final Map<Key, T> values = new HashMap<>();
    private final Key probe = new Key(0);

    /** The value that was looked up last. Messages usually come in series for one window. */
    private @Nullable T probed;

    public void put(long id, T value) {
        values.put(new Key(id), value);
        probed = values.get(probe);
    }

    public void remove(long id) {
        values.remove(new Key(id));
        probed = values.get(probe);
    }

    public @Nullable T get(long id) {
        if (probe.id != id) {
            probe.id = id;
            probed = values.get(probe);
        }
        return probed;
    }

    public void forEach(Consumer<T> action) {
        if (!values.isEmpty()) {
            values.values().forEach(action);
        }
    }
}
