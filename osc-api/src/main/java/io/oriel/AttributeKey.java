package io.oriel;

import java.util.Objects;
import java.util.function.BiConsumer;

/**
 * The key under which a program stores a value on a window. Each key is distinct from all others.
 *
 * @param <T> the type of the value
 */
public final class AttributeKey<T> {
    private final BiConsumer<Window, ? super T> onDelete;

    /** Creates a key whose values need no clean-up. */
    public AttributeKey() {
        this((_, _) -> {});
    }

    /**
     * Creates a key with a callback, which runs when a value is replaced or deleted, or when its window is freed or
     * closed. The window is still usable during the callback. If the callback throws, the call that caused it throws
     * too, and the value stays.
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
