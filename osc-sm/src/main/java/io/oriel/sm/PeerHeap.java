package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** Maps the {@link SharedHeap} of another rank, which may run in this process too, chunk by chunk as it is needed. Any thread may call it. */
final class PeerHeap implements AutoCloseable {
    private record Mapping(long address, long bytes) {}

    private final int file;
    private final PeerLocks locks;
    private final Map<Long, Mapping> chunks = new HashMap<>();

    /**
     * The chunks are unmapped once this object is unreachable. Until then, a thread may still be sending through its
     * endpoint.
     */
    private final Arena mappings = Arena.ofAuto();

    private boolean closed;

    /** Opens a rank's heap, and takes the {@link PeerLocks} for its job. */
    PeerHeap(int worldRank, SmAddress peer) {
        locks = PeerLocks.of(peer.cookie());
        String path = "/proc/" + (peer.pid() == Syscalls.pid() ? "self" : peer.pid()) + "/fd/" + peer.file();
        file = Syscalls.open(path);
        if (file < 0) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "cannot open the memory of rank %d as %s: %s. The rank has ended, or a security policy forbids it"
                            .formatted(worldRank, path, Libc.describe(file)));
        }
        int result = locks.acquire(file);
        if (result < 0) {
            Syscalls.close(file);
            throw new OrielException(
                    ErrorClass.OTHER, "cannot lock the memory of rank " + worldRank + ": " + Libc.describe(result));
        }
    }

    synchronized void endAccess() {
        if (!closed) {
            locks.endAccess(file);
        }
    }

    synchronized long address(HeapOffset heapOffset) {
        if (closed) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
        Mapping chunk = chunks.get(heapOffset.chunkOffset());
        if (chunk == null) {
            long address = Syscalls.map(file, heapOffset.chunkOffset(), heapOffset.chunkBytes());
            chunk = new Mapping(SharedHeap.check(address, "cannot map another rank's memory"), heapOffset.chunkBytes());
            chunks.put(heapOffset.chunkOffset(), chunk);
            long bytes = heapOffset.chunkBytes();
            MemorySegment.ofAddress(address).reinterpret(mappings, mapping -> Syscalls.unmap(mapping.address(), bytes));
        }
        return chunk.address() + heapOffset.offset();
    }

    /**
     * Tells whether the owner has ended, by testing its file lock. Unlike a process id, the lock is not misled by a
     * zombie or by reuse.
     */
    synchronized boolean hasOwnerEnded() {
        return closed || Syscalls.tryLock(file, false);
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            chunks.values().forEach(chunk -> Syscalls.replaceWithAnonymous(chunk.address(), chunk.bytes()));
            Syscalls.close(file);
        }
    }
}
