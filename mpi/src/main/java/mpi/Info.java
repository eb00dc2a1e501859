package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A set of hints. Each is a key with a value, and keys stay in the order in which they were first set. */
@SuppressWarnings("AvoidCommonTypeNames") // Programs link against this name.
public final class Info implements Freeable, Cloneable {
    /** This field is null once the info is freed. */
    private @Nullable Map<String, String> entries;

    /** Creates an empty info. */
    public Info() throws MPIException {
        this(Map.of());
        InitState.check();
    }

    Info(@Nullable Map<String, String> entries) {
        this.entries = entries == null ? null : new LinkedHashMap<>(entries);
    }

    /** Returns a copy of the entries. A null info has none. */
    static Map<String, String> entriesOf(@Nullable Info info) {
        return info == null ? Map.of() : info.copy();
    }

    /** Sets a key, which is shorter than {@link MPI#MAX_INFO_KEY}, to a value shorter than {@link MPI#MAX_INFO_VAL}. */
    public void set(String key, String value) throws MPIException {
        use(all -> all.put(checkKey(key), checkText(value, "value", MPI.MAX_INFO_VAL, ErrorClass.INFO_VALUE)));
    }

    /** Returns a key's value, or null if it has none. */
    public @Nullable String get(String key) throws MPIException {
        return this.<@Nullable String>use(all -> all.get(checkKey(key)));
    }

    /** Removes a key, which must be set. */
    public void delete(String key) throws MPIException {
        if (use(all -> all.remove(checkKey(key)) == null)) {
            throw fail(MPI.ERR_INFO_NOKEY, "the info has no key \"" + key + '"');
        }
    }

    /** Returns the number of keys. */
    public int size() throws MPIException {
        return use(Map::size);
    }

    /** Returns the key at an index. */
    public String getKey(int index) throws MPIException {
        List<String> keys = use(all -> List.copyOf(all.keySet()));
        if (index < 0 || index >= keys.size()) {
            throw fail(MPI.ERR_ARG, "index " + index + " is outside an info of " + keys.size() + " keys");
        }
        return keys.get(index);
    }

    /** Returns a copy. */
    public Info dup() throws MPIException {
        return use(Info::new);
    }

    /** Works like {@link #dup}, but reports an error as an {@link IllegalStateException}. */
    @Override
    public Info clone() {
        try {
            return dup();
        } catch (MPIException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    @Override
    public synchronized void free() throws MPIException {
        size();
        if (equals(MPI.INFO_ENV)) {
            throw fail(MPI.ERR_INFO, "MPI.INFO_ENV cannot be freed");
        }
        entries = null;
    }

    /** Tells whether this is {@link MPI#INFO_NULL} or was freed. */
    public synchronized boolean isNull() {
        return entries == null;
    }

    /** Sets a key without checking that MPI is initialised. */
    synchronized void put(String key, String value) {
        if (entries != null) {
            entries.put(key, value);
        }
    }

    private synchronized Map<String, String> copy() {
        return entries == null ? Map.of() : new LinkedHashMap<>(entries);
    }

    private synchronized <T extends @Nullable Object> T use(Function<Map<String, String>, T> action)
            throws MPIException {
        Map<String, String> all = entries;
        if (all == null) {
            throw fail(MPI.ERR_INFO, "the info was freed, or is MPI.INFO_NULL");
        }
        return Errhandler.general().<T>call(() -> action.apply(all));
    }

    private static String checkKey(@Nullable String key) {
        if (key != null && key.isEmpty()) {
            throw new OrielException(ErrorClass.INFO_KEY, "the info key is empty");
        }
        return checkText(key, "key", MPI.MAX_INFO_KEY, ErrorClass.INFO_KEY);
    }

    private static String checkText(@Nullable String text, String what, int limit, ErrorClass errorClass) {
        if (text == null) {
            throw new OrielException(errorClass, "the info " + what + " is null");
        }
        if (text.length() >= limit) {
            throw new OrielException(
                    errorClass,
                    "the info " + what + " has " + text.length() + " characters, but the limit is " + (limit - 1));
        }
        return text;
    }

    private static MPIException fail(int errorClass, String message) {
        return Errhandler.general().raise(new MPIException(errorClass, message, null));
    }
}
