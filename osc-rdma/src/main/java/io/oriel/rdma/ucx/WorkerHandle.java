package io.oriel.rdma.ucx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.SavedSignalHandlers;
import io.oriel.rdma.WorkerLock;
import io.oriel.transport.WorkerId;
import io.oriel.transport.WorkerTable;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpRemoteKey;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;

/**
 * Owns one {@code ucp_worker}, and all objects that jucx creates from it. Callers hold {@link #lock} unless a
 * method says otherwise.
 */
final class WorkerHandle {
    /** This lock covers every call on the worker, and its own state. No code of the engine runs under it. */
    final WorkerLock lock = new WorkerLock();

    final UcpParamBlock params = new UcpParamBlock();

    private final UcpWorker worker;
    private final long handle;
    private final String hint;
    private final Set<UcpRemoteKey> keys = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The status with which each peer's endpoint failed. */
    private final WorkerTable<Integer> failures;

    private final Arena upcalls = Arena.ofShared();
    private final MemorySegment errorHandler;
    private boolean stuck;
    private boolean closed;

    /**
     * Creates a worker.
     *
     * @param hint what an error message advises the user to check
     */
    WorkerHandle(UcpContext context, int worldSize, String hint) {
        this.hint = hint;
        failures = new WorkerTable<>(worldSize);
        try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
            // The lock would be enough, but jucx cannot ask for the serialized thread mode, which a NIC's doorbell
            // register needs.
            worker = context.newWorker(new UcpWorkerParams().requestThreadSafety());
        } catch (UcxException e) {
            throw cannotStart(e, hint);
        }
        handle = worker.getNativeId();
        errorHandler = errorHandler();
    }

    static OrielException cannotStart(UcxException cause, String hint) {
        return new OrielException(ErrorClass.OTHER, "UCX cannot start (" + cause.getMessage() + "): " + hint, cause);
    }

    long handle() {
        return handle;
    }

    int descriptor() {
        return worker.getEventFD();
    }

    byte[] address() {
        return bytes(worker.getAddress());
    }

    /** Returns a new endpoint to a peer. It connects in the background, and lives as long as the worker. */
    UcpEndpoint connect(int peer, byte[] address) {
        try {
            // Peer error handling stays off, because it would turn atomics off over TCP. A broken connection is still
            // reported.
            UcpEndpoint endpoint = worker.newEndpoint(new UcpEndpointParams().setUcpAddress(direct(address, 0)));
            // jucx's own error handler crashes the JVM when a call through FFM detects the failure.
            Ucp.modify(endpoint.getNativeId(), params.errorHandler(errorHandler.address(), peer));
            return endpoint;
        } catch (UcxException e) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "UCX cannot reach rank %d (%s): %s".formatted(WorkerId.worldRank(peer), e.getMessage(), hint),
                    e);
        }
    }

    /**
     * Returns the status with which the endpoint to a peer has failed, or {@link Ucp#OK}. The caller need not hold the
     * lock.
     */
    int failure(int peer) {
        Integer status = failures.get(peer);
        return status == null ? Ucp.OK : status;
    }

    /** Keeps the first failure of an endpoint. UCX may report it from a thread of its own. */
    synchronized void fail(int peer, int status) {
        if (failures.get(peer) == null) {
            failures.put(peer, status);
        }
    }

    /** Unpacks the remote key that starts at an index. */
    UcpRemoteKey unpack(UcpEndpoint endpoint, byte[] key, int start) {
        ByteBuffer packed = direct(key, start);
        try {
            UcpRemoteKey unpacked = endpoint.unpackRemoteKey(packed);
            keys.add(unpacked);
            return unpacked;
        } catch (UcxException e) {
            throw new OrielException(ErrorClass.OTHER, "UCX cannot use a peer's key: " + e.getMessage(), e);
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    /** Frees a remote key, unless it is already freed. */
    void release(UcpRemoteKey key) {
        if (keys.remove(key)) {
            key.close();
        }
    }

    /** Returns how many remote keys have yet to be released. This method takes the lock itself. */
    int owned() {
        lock.lock();
        try {
            return keys.size();
        } finally {
            lock.unlock();
        }
    }

    int progress() {
        try {
            return worker.progress();
        } catch (Exception e) {
            throw new OrielException(ErrorClass.INTERN, "UCX's progress failed: " + e.getMessage(), e);
        }
    }

    boolean isClosed() {
        return closed;
    }

    void checkOpen() {
        if (closed) {
            throw new OrielException(ErrorClass.OTHER, "the job was closed during the call");
        }
    }

    /** Notes that Oriel has given up a transfer that UCX still waits for. */
    void noteStuckTransfer() {
        stuck = true;
    }

    boolean hasStuckTransfer() {
        return stuck;
    }

    void close(boolean evenIfStuck) {
        closed = true;
        if (stuck && !evenIfStuck) {
            // UCX would warn of such a transfer. The job has failed, so the process will soon exit and free everything.
            keys.clear();
            return;
        }
        keys.forEach(UcpRemoteKey::close);
        keys.clear();
        worker.close();
        upcalls.close();
    }

    static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }

    private static ByteBuffer direct(byte[] bytes, int start) {
        return ByteBuffer.allocateDirect(bytes.length - start).put(0, bytes, start, bytes.length - start);
    }

    private MemorySegment errorHandler() {
        try {
            MethodType type = MethodType.methodType(void.class, long.class, long.class, byte.class);
            MethodHandle target = MethodHandles.lookup().bind(this, "endpointFailed", type);
            return Linker.nativeLinker()
                    .upcallStub(target, FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_BYTE), upcalls);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("UCX's error handler is missing", e);
        }
    }

    @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // UCX calls this method, with these arguments.
    private void endpointFailed(long peer, long endpoint, byte status) {
        fail((int) peer, status);
    }
}
