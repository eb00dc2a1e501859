package io.oriel.progress;

import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * Sends messages without ever waiting: one that finds no room is copied and sent later, in order. Callers bound what
 * they post. Used under {@link ProgressEngine#lock()} only.
 */
public final class PendingSendQueue {
    private record Letter(MemorySegment bytes, int length, boolean wake) {}

    /** How many buffers are kept for later backlogs. The collector takes the rest. */
    private static final int MOST_SPARE = 32;

    private final ProgressEngine progress;
    private final EndpointTable endpoints;
    private final Map<Integer, ArrayDeque<Letter>> backlogs = new HashMap<>();
    private final ArrayDeque<MemorySegment> spare = new ArrayDeque<>();
    private volatile boolean busy;

    PendingSendQueue(ProgressEngine progress, EndpointTable endpoints) {
        this.progress = progress;
        this.endpoints = endpoints;
    }

    /** Sends a message; {@code wake} is for one that the receiver's program will not come polling for. */
    public void post(int worldRank, long address, int length, boolean wake) {
        Endpoint endpoint = endpoints.get(worldRank);
        if (!(busy && backlogs.containsKey(worldRank)) && endpoint.trySend(address, length)) {
            if (wake) {
                endpoint.wakePeer();
            }
            return;
        }
        MemorySegment copy = spare.isEmpty() ? Arena.ofAuto().allocate(Transport.MAX_MESSAGE_BYTES) : spare.pop();
        UnsafeMemory.copy(address, copy.address(), length);
        backlogs.computeIfAbsent(worldRank, _ -> new ArrayDeque<>()).add(new Letter(copy, length, wake));
        busy = true;
        progress.signal();
    }

    boolean isBusy() {
        return busy;
    }

    int advance() {
        if (!busy) {
            return 0;
        }
        int sent = 0;
        for (var entries = backlogs.entrySet().iterator(); entries.hasNext(); ) {
            var entry = entries.next();
            sent += send(endpoints.get(entry.getKey()), entry.getValue());
            if (entry.getValue().isEmpty()) {
                entries.remove();
            }
        }
        busy = !backlogs.isEmpty();
        return sent;
    }

    /** Drops what can no longer be delivered, which would keep this process from exiting. */
    void tick() {
        backlogs.forEach((process, letters) -> {
            if (endpoints.state(process) == Endpoint.State.EXITED) {
                letters.clear();
            }
        });
    }

    private int send(Endpoint endpoint, ArrayDeque<Letter> letters) {
        int sent = 0;
        boolean wake = false;
        Letter next;
        while ((next = letters.peek()) != null && endpoint.trySend(next.bytes().address(), next.length())) {
            letters.remove();
            if (spare.size() < MOST_SPARE) {
                spare.push(next.bytes());
            }
            wake |= next.wake();
            sent++;
        }
        if (wake || next != null) {
            endpoint.wakePeer();
        }
        return sent;
    }
}
