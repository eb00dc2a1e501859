package io.oriel.runtime.pmi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;

/** A descriptor that this process inherited. The JDK cannot open one by number, so this calls the C library. */
final class InheritedChannel implements ByteChannel {
    private static final int EINTR = 4;
    private static final MemoryLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = CALL_STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final MethodHandle READ = link("read");
    private static final MethodHandle WRITE = link("write");

    private final int descriptor;

    InheritedChannel(int descriptor) {
        this.descriptor = descriptor;
    }

    private static MethodHandle link(String name) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG),
                Linker.Option.captureCallState("errno"));
    }

    @Override
    public int read(ByteBuffer destination) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(destination.remaining());
            int count = transfer(READ, bytes, arena);
            destination.put(bytes.asByteBuffer().limit(count));
            return count == 0 ? -1 : count;
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(source.remaining()).copyFrom(MemorySegment.ofBuffer(source));
            int count = transfer(WRITE, bytes, arena);
            source.position(source.position() + count);
            return count;
        }
    }

    private int transfer(MethodHandle call, MemorySegment bytes, Arena arena) throws IOException {
        MemorySegment state = arena.allocate(CALL_STATE);
        while (true) {
            long count;
            try {
                count = (long) call.invokeExact(state, descriptor, bytes, bytes.byteSize());
            } catch (Throwable e) {
                throw new IOException("cannot call the C library", e);
            }
            if (count >= 0) {
                return (int) count;
            }
            int errno = state.get(JAVA_INT, ERRNO);
            if (errno != EINTR) {
                throw new IOException("descriptor " + descriptor + " is not usable (errno " + errno + ")");
            }
        }
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** Leaves the descriptor open: once its number was reused, a late abort would write into someone else's file. */
    @Override
    public void close() {}
}
