package io.oriel.window.memory;

import io.oriel.ffi.NativeCalls;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a shared arena open while other processes can access its memory. {@code Arena.close()} then throws.
 *
 * <p>The JDK refuses to close an arena while one of its segments is the argument of a native call, and offers no other
 * way to keep it open. So a thread makes such a call, which leads straight back into Java, and waits there. One thread
 * serves each arena, however many of its segments are exposed.
 */
final class ArenaKeepAlive {
    private static final long STACK_BYTES = 256 << 10;
    private static final IdentityHashMap<MemorySegment.Scope, Hold> HOLDS = new IdentityHashMap<>();
    private static final ThreadLocal<Hold> CURRENT = new ThreadLocal<>();
    private static final MethodHandle CALL_BACK = Linker.nativeLinker()
            .downcallHandle(
                    NativeCalls.upcall(ArenaKeepAlive::waitInsideCall), FunctionDescriptor.ofVoid(ValueLayout.ADDRESS));

    private static final class Hold {
        final CompletableFuture<Boolean> held = new CompletableFuture<>();
        final CompletableFuture<Boolean> release = new CompletableFuture<>();
        final CompletableFuture<Boolean> released = new CompletableFuture<>();
        int users;
    }

    private ArenaKeepAlive() {}

    /** Keeps the segment's arena open. It returns false if the arena is closed already. */
    static synchronized boolean acquire(MemorySegment segment) {
        Hold hold = HOLDS.get(segment.scope());
        if (hold == null) {
            Hold fresh = new Hold();
            Thread.ofPlatform()
                    .daemon()
                    .name("oriel-hold")
                    .stackSize(STACK_BYTES)
                    .start(() -> hold(fresh, segment));
            if (!fresh.held.join()) {
                return false;
            }
            HOLDS.put(segment.scope(), fresh);
            hold = fresh;
        }
        hold.users++;
        return true;
    }

    /** Undoes one {@link #acquire}. After the last release, the arena can be closed at once. */
    static synchronized void release(MemorySegment segment) {
        Hold hold = Objects.requireNonNull(HOLDS.get(segment.scope()));
        if (--hold.users == 0) {
            HOLDS.remove(segment.scope());
            hold.release.complete(true);
            hold.released.join();
        }
    }

    private static void hold(Hold hold, MemorySegment segment) {
        CURRENT.set(hold);
        try {
            CALL_BACK.invokeExact(segment);
        } catch (IllegalStateException closed) {
            hold.held.complete(false);
        } catch (Throwable e) {
            hold.held.completeExceptionally(e);
        } finally {
            hold.released.complete(true);
        }
    }

    private static void waitInsideCall() {
        Hold hold = Objects.requireNonNull(CURRENT.get());
        hold.held.complete(true);
        hold.release.join();
    }
}
