package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The attribute values that an application stores on one handle, under keys that were created for that class of handle.
 */
final class Keyvals {
    /** New keys start above the predefined keys. */
    private static final AtomicInteger NEXT_KEY = new AtomicInteger(16);

    private static final Map<Integer, Class<?>> LIVE_KEYS = new ConcurrentHashMap<>();

    private final Class<?> kind;
    private final Map<Integer, @Nullable Object> values = new HashMap<>();

    Keyvals(Class<?> kind) {
        this.kind = kind;
    }

    static int createKey(Class<?> kind) throws MPIException {
        InitState.check();
        int key = NEXT_KEY.getAndIncrement();
        LIVE_KEYS.put(key, kind);
        return key;
    }

    static void freeKey(Class<?> kind, int key) throws MPIException {
        Errhandler.general().run(() -> {
            if (!LIVE_KEYS.remove(key, kind)) {
                throw unknown(kind, key);
            }
        });
    }

    synchronized @Nullable Object get(int key) {
        check(key);
        return values.get(key);
    }

    synchronized void set(int key, @Nullable Object value) {
        check(key);
        values.put(key, value);
    }

    synchronized void delete(int key) {
        check(key);
        values.remove(key);
    }

    synchronized void clear() {
        values.clear();
    }

    /** Copies the values to a duplicate that no other thread knows yet. */
    synchronized void copyTo(Keyvals duplicate) {
        duplicate.values.putAll(values);
    }

    /** Checks a key. A freed key stays valid on a handle that still has a value for it. */
    private void check(int key) {
        if (LIVE_KEYS.get(key) != kind && !values.containsKey(key)) {
            throw unknown(kind, key);
        }
    }

    private static OrielException unknown(Class<?> kind, int key) {
        return new OrielException(
                ErrorClass.KEYVAL,
                "key " + key + " was freed, or did not come from " + kind.getSimpleName() + ".createKeyval");
    }
}
