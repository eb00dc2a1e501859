package io.oriel.check.agent;

import io.oriel.check.recording.AccessRun;
import io.oriel.check.recording.CallingThread;
import io.oriel.check.recording.PendingBuffers;
import io.oriel.error.OrielException;
import java.nio.Buffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What instrumented code calls just before it accesses memory. Each instruction has a <em>slot</em>, which holds its open {@link AccessRun}. */
public final class AccessHooks {
    private record Slot(ThreadLocal<AccessRun> run) {}

    private static final BulkCall[] BULK_CALLS = BulkCall.values();

    // A slot is added before its class is defined, so any thread that runs the class sees it.
    private static Slot[] slots = new Slot[1024];
    private static int count;

    /** The run of the first thread that came to each slot, which spares that thread a look-up. */
    private static @Nullable AccessRun[] runs = new AccessRun[slots.length];

    private AccessHooks() {}

    /** Adds a slot for each of the given directions, and returns the first. */
    static synchronized int addSlots(int site, boolean... writes) {
        if (count + writes.length > slots.length) {
            slots = Arrays.copyOf(slots, 2 * slots.length);
            runs = Arrays.copyOf(runs, slots.length);
        }
        for (boolean each : writes) {
            slots[count++] = new Slot(ThreadLocal.withInitial(() -> new AccessRun(site, each)));
        }
        return count - writes.length;
    }

    /** An array is never a window's memory, so it matters only while it is the buffer of an operation. */
    public static void element(@Nullable Object array, int index, int bytes, int slot) {
        if (PendingBuffers.mayInclude(array)) {
            access(array, (long) index * bytes, bytes, slot);
        }
    }

    public static void access(@Nullable Object container, long offset, long bytes, int slot) {
        AccessRun run = runs[slot];
        (run != null && run.isOwn() ? run : runOfThisThread(slot)).add(container, offset, bytes);
    }

    /** Takes the arguments of a {@link BulkCall}, with its receiver first. */
    public static void bulk(@Nullable Object[] arguments, int call, int firstSlot) {
        try {
            BULK_CALLS[call].describe(new BulkCall.Arguments(arguments, firstSlot));
        } catch (NullPointerException | OrielException _) {
            // The call itself will throw, or it has no memory that an operation could use.
        }
    }

    public static int position(@Nullable Buffer buffer) {
        return buffer == null ? 0 : buffer.position();
    }

    public static void calling(int site) {
        CallingThread.announce(site);
    }

    public static void awaitingNotifications(boolean discardsResult) {
        CallingThread.announceWait(discardsResult);
    }

    private static AccessRun runOfThisThread(int slot) {
        AccessRun own = slots[slot].run().get();
        AccessRun first = runs[slot];
        if (first == null || first.isAbandoned()) {
            runs[slot] = own;
        }
        return own;
    }
}
