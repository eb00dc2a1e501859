package io.oriel.rdma;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Lets one thread sleep on a fabric's file descriptor. Any thread can signal an eventfd to end the current sleep, or
 * the next one if the thread is awake.
 */
public final class EventFdWaiter implements AutoCloseable {
    /** Takes the place of a descriptor. Only a signal or the timeout then ends the sleep. */
    public static final int NO_DESCRIPTOR = -1;

    private static final MemorySegment PPOLL = Libc.find("ppoll");
    private static final MemorySegment READ = Libc.find("read");
    private static final MemorySegment WRITE = Libc.find("write");
    private static final int EFD_CLOEXEC_NONBLOCK = 0x80800;
    private static final short POLLIN = 1;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    // The memory holds two struct pollfd, a struct timespec, and the values that are written to and read from the
    // eventfd.
    private static final int EVENT_FD = 0;
    private static final int FABRIC = 8;
    private static final int TIMEOUT = 16;
    private static final int ONE = 32;
    private static final int COUNTER = 40;
    private static final int EVENTS = 4;
    private static final int RETURNED_EVENTS = 6;

    private final MemorySegment memory = Arena.ofAuto().allocate(COUNTER + Long.BYTES, Long.BYTES);
    private final int eventFd = (int) NativeCalls.call(Libc.find("eventfd"), 0, EFD_CLOEXEC_NONBLOCK, 0);
    private boolean closed;

    public EventFdWaiter() {
        if (eventFd < 0) {
            throw new OrielException(ErrorClass.OTHER, "cannot create an eventfd: raise the limit on open files");
        }
        long base = memory.address();
        UnsafeMemory.putInt(base + EVENT_FD, eventFd);
        UnsafeMemory.putShort(base + EVENT_FD + EVENTS, POLLIN);
        UnsafeMemory.putShort(base + FABRIC + EVENTS, POLLIN);
        UnsafeMemory.putLong(base + ONE, 1);
    }

    /**
     * Sleeps until the descriptor is readable, a signal comes or the time is up, and tells whether the descriptor was
     * readable.
     */
    public boolean await(int descriptor, long nanos) {
        long base = memory.address();
        UnsafeMemory.putInt(base + FABRIC, descriptor);
        UnsafeMemory.putLong(base + TIMEOUT, nanos / NANOS_PER_SECOND);
        UnsafeMemory.putLong(base + TIMEOUT + Long.BYTES, nanos % NANOS_PER_SECOND);
        if ((int) NativeCalls.call(PPOLL, base, 2, base + TIMEOUT, 0, 0, 0) <= 0) {
            return false;
        }
        if (UnsafeMemory.getShort(base + EVENT_FD + RETURNED_EVENTS) != 0) {
            NativeCalls.call(READ, eventFd, base + COUNTER, Long.BYTES);
        }
        return UnsafeMemory.getShort(base + FABRIC + RETURNED_EVENTS) != 0;
    }

    /** Ends the sleep. It does nothing after close, because the eventfd's number may then belong to another file. */
    public synchronized void signal() {
        if (!closed) {
            NativeCalls.call(WRITE, eventFd, memory.address() + ONE, Long.BYTES);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            NativeCalls.call(Libc.find("close"), eventFd, 0, 0);
        }
    }
}
