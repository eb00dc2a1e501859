package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The endpoint to one worker on this node. It sends to the peer's receive ring, maps the peer's shared heap, and
 * reaches other memory by cross-memory attach.
 */
final class SmEndpoint implements Endpoint {

    private final int self;
    private final ReceiveRing ring;
    private final int pid;

    /**
     * The peer's heap, or null if the peer is this rank. The receive ring stays mapped for as long as the heap is
     * reachable.
     */
    private final @Nullable PeerHeap heap;

    private volatile boolean copyForbidden;

    SmEndpoint(int self, ReceiveRing ring, int pid, @Nullable PeerHeap heap) {
        this.self = self;
        this.ring = ring;
        this.pid = pid;
        this.heap = heap;
    }

    @Override
    public boolean trySend(long address, int length) {
        try {
            return ring.trySend(self, address, length);
        } finally {
            Reference.reachabilityFence(heap);
        }
    }

    @Override
    public void wakePeer() {
        try {
            if (!ring.isEmpty()) {
                ring.signal();
            }
        } finally {
            Reference.reachabilityFence(heap);
        }
    }

    @Override
    public void wakePeerIfIdle() {
        try {
            if (!ring.isBeingHandled()) {
                wakePeer();
            }
        } finally {
            Reference.reachabilityFence(heap);
        }
    }

    @Override
    public RemoteMemory unpackKey(byte[] key) {
        ByteBuffer fields = ByteBuffer.wrap(key);
        long remote = fields.getLong();
        if (heap == null) {
            return new SmRemoteMemory(remote, remote);
        }
        return new SmRemoteMemory(remote, fields.hasRemaining() ? heap.address(HeapOffset.read(fields)) : 0);
    }

    @Override
    public State state() {
        // The order of these reads matters, because a process announces its exit before it ends.
        boolean ended = heap != null && heap.hasOwnerEnded();
        try {
            State announced = ring.state();
            return ended && announced != State.EXITED && announced != State.ABORTED ? State.DEAD : announced;
        } finally {
            Reference.reachabilityFence(heap);
        }
    }

    private boolean copy(boolean write, long local, long remote, long bytes, RemoteMemory.Completion completion) {
        for (long done = 0; done < bytes; ) {
            long copied = CrossMemoryAttach.copy(write, pid, local + done, remote + done, bytes - done);
            if (copied == -Syscalls.EPERM || copied == -Syscalls.ENOSYS) {
                copyForbidden = true;
                System.getLogger("io.oriel")
                        .log(Level.DEBUG, "cross-memory copy with process {0} is forbidden; using messages", pid);
                return false;
            }
            if (copied < 0) {
                completion.completed(new OrielException(
                        copied != -Syscalls.ESRCH && state() == State.RUNNING
                                ? ErrorClass.OTHER
                                : ErrorClass.PROC_FAILED,
                        "cannot copy " + (write ? "to" : "from") + " process " + pid + ": " + Libc.describe(copied)));
                return true;
            }
            done += copied;
        }
        completion.completed(null);
        return true;
    }

    private final class SmRemoteMemory implements RemoteMemory {
        private final long remote;
        private final long mapped;

        SmRemoteMemory(long remote, long mapped) {
            this.remote = remote;
            this.mapped = mapped;
        }

        @Override
        public long mappedAddress() {
            return mapped;
        }

        @Override
        public boolean allowsRma() {
            return !copyForbidden;
        }

        @Override
        public boolean tryWrite(MemoryRegion local, long from, long offset, long bytes, Completion completion) {
            return copy(true, from, remote + offset, bytes, completion);
        }

        @Override
        public boolean tryRead(MemoryRegion local, long to, long offset, long bytes, Completion completion) {
            return copy(false, to, remote + offset, bytes, completion);
        }
    }
}
