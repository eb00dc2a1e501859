package io.oriel;

import java.util.Objects;
import java.util.function.BiConsumer;

/**
 * Names a value that a program keeps on windows. Each key is distinct from all others.
 *
 * @param <T> the type of the value
 */
public final class AttributeKey<T> {
    private final BiConsumer<Window, ? super T> onDelete;

    /** Creates a key whose values need no cleaning up. */
    public AttributeKey() {
        this((_, _) -> {});
    }

    /**
     * Creates a key with a callback for when a value is replaced or deleted, or its window is freed or closed. The window
     * is still usable then. If the callback throws, so does the call, and the value stays.
     */
    public AttributeKey(BiConsumer<Window, ? super T> onDelete) {
        this.onDelete = Objects.requireNonNull(onDelete, "onDelete");
    }

    @SuppressWarnings("unchecked") // Window.setAttribute takes only a T for this key.
    T cast(Object value) {
        return (T) value;
    }

    void deleted(Window window, Object value) {
        onDelete.accept(window, cast(value));
    }
}
