package io.oriel.check.recording;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/**
 * The consecutive bytes that one thread has loaded or stored with one instruction since the rank's last event. Extending a run takes no lock. It
 * is checked as a whole when it ends, which is before the next event and so in the state in which all its accesses were made.
 */
public final class AccessRun {
    /** This field is not final, so that the JIT does not inline the rare path. The common one would then be too large to inline into the application's loops. */
    @SuppressWarnings("FieldCanBeFinal")
    private static MethodHandle restart = findRestart();

    final int site;
    final boolean writes;
    private final Thread thread = Thread.currentThread();

    /** The array, buffer or segment. Any thread ends the run by clearing it, and may thereby lose an access that is concurrent with its event. */
    @Nullable
    Object container;

    long low;
    long high;

    // These fields are used under the lock of the log.
    /** This is null if no access to the container can be a race. */
    @Nullable
    Storage storage;

    long size;
    boolean isOpen;

    public AccessRun(int site, boolean writes) {
        this.site = site;
        this.writes = writes;
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean isOwn() {
        return thread == Thread.currentThread();
    }

    public boolean isAbandoned() {
        return !thread.isAlive();
    }

    /** Records an access that is about to be made, and that may still turn out to be out of bounds. */
    @SuppressWarnings("ReferenceEquality") // Two buffers with equal contents are still two buffers.
    public void add(@Nullable Object accessed, long offset, long bytes) {
        if (accessed == container && offset >= low && offset <= high) {
            high = Math.max(high, offset + bytes);
        } else if (accessed != null) {
            try {
                restart.invokeExact(this, accessed, offset, bytes);
            } catch (RuntimeException | Error e) {
                throw e;
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }
    }

    @SuppressWarnings("UnusedMethod") // It is called through its handle.
    private void restart(Object accessed, long offset, long bytes) {
        RankLog log = RankLog.ofCurrentThread();
        if (log != null) {
            log.restart(this, accessed, offset, bytes);
        }
    }

    private static MethodHandle findRestart() {
        try {
            return MethodHandles.lookup()
                    .findVirtual(
                            AccessRun.class,
                            "restart",
                            MethodType.methodType(void.class, Object.class, long.class, long.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("AccessRun has no method restart", e);
        }
    }
}
