package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.SavedSignalHandlers;
import io.oriel.transport.Capabilities;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpMemMapParams;
import org.openucx.jucx.ucp.UcpMemory;
import org.openucx.jucx.ucp.UcpParams;

/** The UCX transport of one process. It owns UCX's context, the memory that is registered with it, and its workers. */
final class UcxTransport implements Transport {

    private final Parameters parameters;
    private final String hint;
    private final UcpContext context;
    private final Capabilities capabilities;

    // This object's monitor protects these fields.
    private final Map<Integer, UcxWorker> workers = new HashMap<>();
    private final Set<UcpMemory> memories = Collections.newSetFromMap(new IdentityHashMap<>());
    private boolean aborted;
    private boolean closed;

    UcxTransport(Parameters parameters) {
        this.parameters = parameters;
        var config = new UcxConfig(parameters.config());
        config.beforeOpening(parameters);
        hint = config.hint();
        try (SavedSignalHandlers _ = SavedSignalHandlers.save()) {
            context = VersionWarningFilter.openWithout(new UcpParams()
                    .requestTagFeature()
                    .requestRmaFeature()
                    .requestAtomic32BitFeature()
                    .requestAtomic64BitFeature()
                    .requestWakeupFeature()
                    .setMtWorkersShared(true));
        } catch (UcxException e) {
            throw WorkerHandle.cannotStart(e, hint);
        }
        try {
            UcxResources resources =
                    UcxResources.of(context.getNativeId(), worker(0).handle().handle());

            // An emulated write needs a flush of its own, so it pays only if the data would take two messages.
            long rmaThreshold = resources.offloadsRma() ? 1 : MAX_MESSAGE_BYTES;
            capabilities = new Capabilities(
                    "UCX " + Ucp.version() + " with " + String.join(", ", resources.all()),
                    resources.offloadsRma(),
                    resources.offloadsRma(),
                    rmaThreshold,
                    MAX_MESSAGE_BYTES,
                    new UcxAtomics(resources.atomicsByCpu()),
                    true);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    @Override
    public synchronized UcxWorker worker(int index) {
        UcxWorker worker = workers.get(index);
        if (worker == null) {
            checkOpen();
            var handle = new WorkerHandle(context, parameters.worldSize(), hint);
            try {
                worker = new UcxWorker(this, parameters, index, handle);
            } catch (RuntimeException e) {
                handle.close(true);
                throw e;
            }
            workers.put(index, worker);
        }
        return worker;
    }

    @Override
    public MemoryRegion register(long address, long bytes, Access access) {
        return new UcxMemoryRegion(this, bytes == 0 ? null : map(address, bytes, access, true), address, bytes);
    }

    MemoryRegion registerLocal(long address, long bytes, Access access) {
        UcpMemory memory = map(address, bytes, access, false);
        long descriptor = memory.getNativeId();
        return new MemoryRegion() {
            @Override
            public byte[] remoteKey() {
                return new byte[0];
            }

            @Override
            public long descriptor() {
                return descriptor;
            }

            @Override
            public void close() {
                unmap(memory);
            }
        };
    }

    /** Frees a memory handle, unless it is already freed. */
    synchronized void unmap(UcpMemory memory) {
        if (memories.remove(memory)) {
            memory.close();
        }
    }

    /** Returns how many memory handles and remote keys have yet to be released. */
    synchronized int owned() {
        return memories.size()
                + workers.values().stream()
                        .mapToInt(worker -> worker.handle().owned())
                        .sum();
    }

    /** Does nothing, because no endpoint of this transport treats an exit as a failure. */
    @Override
    public void announceFinalize() {}

    @Override
    public synchronized void announceAbort() {
        aborted = true;
    }

    /** Only the primary worker delivers its last messages. Those of the others were for windows, which all ranks have released. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        workers.forEach((index, worker) -> worker.close(index == 0 && !aborted, aborted));
        if (aborted
                || workers.values().stream().noneMatch(worker -> worker.handle().hasStuckTransfer())) {
            memories.forEach(UcpMemory::close);
            context.close();
        }
        memories.clear();
    }

    private synchronized UcpMemory map(long address, long bytes, Access access, boolean remote) {
        checkOpen();
        long reading =
                UcpConstants.UCP_MEM_MAP_PROT_LOCAL_READ | (remote ? UcpConstants.UCP_MEM_MAP_PROT_REMOTE_READ : 0);
        long writing =
                UcpConstants.UCP_MEM_MAP_PROT_LOCAL_WRITE | (remote ? UcpConstants.UCP_MEM_MAP_PROT_REMOTE_WRITE : 0);
        try {
            UcpMemory memory = context.memoryMap(new UcpMemMapParams()
                    .setAddress(address)
                    .setLength(bytes)
                    .setProtection(access == Access.READ ? reading : reading | writing));
            memories.add(memory);
            return memory;
        } catch (UcxException e) {
            throw new OrielException(
                    ErrorClass.NO_MEM,
                    "UCX cannot register %d bytes (%s): a NIC needs writable pages, and \"ulimit -l\" to allow them"
                            .formatted(bytes, e.getMessage()),
                    e);
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new OrielException(ErrorClass.OTHER, "the job was closed during the call");
        }
    }
}
