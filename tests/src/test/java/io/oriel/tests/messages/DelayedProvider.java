package io.oriel.tests.messages;

import io.oriel.config.Config;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Worker;
import io.oriel.wireup.TransportSelector;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * A shared-memory transport that behaves like a network. It maps nothing, completes transfers later, and sometimes has
 * no room.
 */
public final class DelayedProvider implements TransportProvider {
    @Override
    public String name() {
        return "delayed";
    }

    @Override
    public String describe(Config config) {
        return "for tests";
    }

    @Override
    public Transport open(Parameters parameters) {
        return new DelayedTransport(TransportSelector.provider("sm").open(parameters), new ConcurrentHashMap<>());
    }

    private record DelayedTransport(Transport real, Map<Integer, Worker> workers) implements Transport {
        @Override
        public Capabilities capabilities() {
            return real.capabilities();
        }

        @Override
        public Worker worker(int index) {
            return workers.computeIfAbsent(
                    index,
                    _ -> new DelayedWorker(real.worker(index), new ConcurrentLinkedQueue<>(), new AtomicInteger()));
        }

        @Override
        public MemoryRegion register(long address, long bytes, Access access) {
            return real.register(address, bytes, access);
        }

        @Override
        public void announceFinalize() {
            real.announceFinalize();
        }

        @Override
        public void close() {
            real.close();
        }
    }

    private record DelayedWorker(Worker real, Queue<BooleanSupplier> transfers, AtomicInteger attempts)
            implements Worker {
        boolean hasRoom() {
            return attempts.incrementAndGet() % 7 != 0;
        }

        @Override
        public byte[] address() {
            return real.address();
        }

        @Override
        public Endpoint connect(int peer, byte[] address) {
            return new DelayedEndpoint(this, real.connect(peer, address));
        }

        @Override
        public int progress(Receiver receiver) {
            BooleanSupplier transfer = transfers.poll();
            if (transfer != null && !transfer.getAsBoolean()) {
                throw new AssertionError("this transport needs cross-memory copy");
            }
            return real.progress(receiver) + (transfer == null ? 0 : 1);
        }

        @Override
        public void awaitEvents(long nanos) {
            if (transfers.isEmpty()) {
                real.awaitEvents(nanos);
            }
        }

        @Override
        public void signal() {
            real.signal();
        }
    }

    private record DelayedEndpoint(DelayedWorker worker, Endpoint real) implements Endpoint {
        @Override
        public boolean trySend(long address, int length) {
            return worker.hasRoom() && real.trySend(address, length);
        }

        @Override
        public void wakePeer() {
            real.wakePeer();
        }

        @Override
        public RemoteMemory unpackKey(byte[] key) {
            return new DelayedRemoteMemory(worker, real.unpackKey(key));
        }

        @Override
        public State state() {
            return real.state();
        }
    }

    private record DelayedRemoteMemory(DelayedWorker worker, RemoteMemory real) implements RemoteMemory {
        @Override
        public long mappedAddress() {
            return 0;
        }

        @Override
        public boolean tryWrite(MemoryRegion local, long from, long offset, long bytes, Completion completion) {
            return worker.hasRoom()
                    && worker.transfers().add(() -> real.tryWrite(local, from, offset, bytes, completion));
        }

        @Override
        public boolean tryRead(MemoryRegion local, long to, long offset, long bytes, Completion completion) {
            return worker.hasRoom() && worker.transfers().add(() -> real.tryRead(local, to, offset, bytes, completion));
        }
    }
}
