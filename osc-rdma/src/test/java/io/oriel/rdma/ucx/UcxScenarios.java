package io.oriel.rdma.ucx;

import static io.oriel.rdma.ucx.UcxFixture.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.ProcessSignals;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Predicate;
import java.util.logging.Logger;

/**
 * The checks that are particular to UCX. They run in a JVM that has loaded one version of UCX, and print nothing unless
 * they fail.
 */
final class UcxScenarios {
    private static final long BYTES = 1 << 20;
    private static final long LOCAL = Arena.global().allocate(BYTES, Long.BYTES).address();

    private static final class Outcome implements RemoteMemory.Completion {
        private volatile boolean ended;
        private OrielException failure;

        static Outcome of(Predicate<RemoteMemory.Completion> start) {
            var outcome = new Outcome();
            await("room for a transfer", () -> start.test(outcome));
            return outcome;
        }

        @Override
        public void completed(OrielException failure) {
            this.failure = failure;
            ended = true;
        }

        OrielException failure() {
            await("a completion", () -> ended);
            return failure;
        }
    }

    private UcxScenarios() {}

    public static void main(String[] arguments) throws Exception {
        for (String name : arguments) {
            try (UcxFixture rank = new UcxFixture(0, UcxFixture.SECRET)) {
                switch (name) {
                    case "self" -> self(rank);
                    case "exit" -> exit(rank);
                    case "death" -> death(rank);
                    case "stall" -> stall(rank);
                    case "loopback" -> loopback();
                    case "threads" -> threads(rank);
                    case "closing" -> closing(rank);
                    case "secretsAndKeys" -> secretsAndKeys(rank);
                    default -> throw new IllegalArgumentException(name);
                }
            }
        }
    }

    /** Messages from the process to itself meet back-pressure, keep their order, and wake the progress thread. */
    private static void self(UcxFixture rank) {
        Endpoint endpoint =
                rank.transport.worker(0).connect(0, rank.transport.worker(0).address());
        int sent = 0;
        for (; endpoint.trySend(LOCAL, Long.BYTES); UnsafeMemory.putLong(LOCAL, ++sent)) {
            assertTrue(sent < 1000, "nothing holds the sender back");
        }
        var received = new AtomicInteger();
        rank.serve((_, address, _) ->
                received.compareAndSet(UnsafeMemory.getInt(address), UnsafeMemory.getInt(address) + 1));
        for (; sent < 300; UnsafeMemory.putLong(LOCAL, ++sent)) {
            int before = sent;
            await("message " + before, () -> received.get() == before);
            assertTrue(endpoint.trySend(LOCAL, Long.BYTES));
        }
    }

    /** The rank sends, reads, writes and updates a peer, which then exits. */
    private static void exit(UcxFixture rank) throws Exception {
        Thread progress = rank.serve((_, _, _) -> {});
        try (UcxPeerProcess peer = UcxPeerProcess.start(rank.transport, BYTES)) {
            atomicsKeepOrder(peer.remoteMemory());
            atomicsCompute(rank.transport, peer.remoteMemory());
            assertEquals(
                    ErrorClass.RMA_RANGE,
                    Outcome.of(done -> peer.remoteMemory().tryWrite(MemoryRegion.NONE, LOCAL, 1, BYTES, done))
                            .failure()
                            .errorClass());
            succeed(done -> peer.remoteMemory().tryWrite(MemoryRegion.NONE, LOCAL, 8, BYTES - 8, done));
            for (int i = 0; i < 2000; i++) {
                await("room for a message", () -> peer.endpoint().trySend(LOCAL, Transport.STANDARD_MESSAGE_BYTES));
            }
            await("all messages", () -> firstWord(peer) == 2000);
            assertIdle(progress);
            assertEquals(0, peer.finish());
            assertIdle(progress);
            assertTrue(peer.endpoint().trySend(LOCAL, 1));
            assertTrue(peer.endpoint().state() != Endpoint.State.DEAD);
        }
    }

    /** Each swap returns what the previous swap wrote, although no swap waits for another. */
    private static void atomicsKeepOrder(RemoteMemory remoteMemory) {
        List<Outcome> outcomes = new ArrayList<>();
        for (long i = 0; i < 500; i++) {
            long operand = LOCAL + 16 * i;
            UnsafeMemory.putLong(operand, i + 1);
            outcomes.add(
                    Outcome.of(done -> remoteMemory.tryAtomic(Operation.SWAP, 8, 8, 1, operand, operand + 8, done)));
        }
        for (int i = 0; i < outcomes.size(); i++) {
            assertNull(outcomes.get(i).failure());
            assertEquals(i, UnsafeMemory.getLong(LOCAL + 16L * i + 8));
        }
    }

    /** The operations that are in flight to a killed peer fail, and so do later ones. */
    private static void death(UcxFixture rank) throws Exception {
        rank.serve((_, _, _) -> {});
        try (UcxPeerProcess peer = UcxPeerProcess.start(rank.transport, BYTES)) {
            assertEquals(0, firstWord(peer));
            ProcessSignals.stop(peer.process());
            RemoteMemory remoteMemory = peer.remoteMemory();
            List<Outcome> outcomes = new ArrayList<>();
            outcomes.add(Outcome.of(done -> remoteMemory.tryRead(MemoryRegion.NONE, LOCAL, 0, BYTES, done)));
            outcomes.add(Outcome.of(done -> remoteMemory.tryWrite(MemoryRegion.NONE, LOCAL, 0, BYTES, done)));
            outcomes.add(Outcome.of(done -> remoteMemory.tryAtomic(Operation.ADD, 8, 0, 1, LOCAL, 0, done)));
            fill(peer.endpoint());
            peer.process().destroyForcibly().waitFor();
            outcomes.add(Outcome.of(done -> remoteMemory.tryRead(MemoryRegion.NONE, LOCAL, 0, BYTES, done)));
            for (Outcome outcome : outcomes) {
                assertNotNull(outcome.failure());
                assertEquals(ErrorClass.PROC_FAILED, outcome.failure().errorClass());
            }
            assertEquals(Endpoint.State.EXITED, peer.endpoint().state());
        }
    }

    /**
     * A sender waits for a stopped peer without using the CPU, and the peer later receives everything. Closing the
     * transport does not wait for a stopped peer for ever.
     */
    private static void stall(UcxFixture rank) throws Exception {
        Thread progress = rank.serve((_, _, _) -> {});
        try (UcxPeerProcess peer = UcxPeerProcess.start(rank.transport, BYTES)) {
            assertEquals(0, firstWord(peer));
            ProcessSignals.stop(peer.process());
            int sent = fill(peer.endpoint());
            assertIdle(progress);
            ProcessSignals.resume(peer.process());
            await("all messages", () -> firstWord(peer) == sent);
            ProcessSignals.stop(peer.process());
            fill(peer.endpoint());
            rank.close();
        }
    }

    /** The process listens, and only on loopback. */
    private static void loopback() throws IOException {
        Set<String> sockets = new HashSet<>();
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            // The descriptor that listed the folder is closed by now.
            if (Files.isSymbolicLink(descriptor.toPath())) {
                sockets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
            }
        }
        Set<String> addresses = new HashSet<>();
        for (String table : List.of("tcp", "tcp6")) {
            Path path = Path.of("/proc/self/net", table);
            for (String line : Files.exists(path) ? Files.readAllLines(path) : List.<String>of()) {
                List<String> fields = List.of(line.strip().split(" +", -1));
                if (fields.get(3).equals("0A") && sockets.contains("socket:[" + fields.get(9) + "]")) {
                    addresses.add(fields.get(1).substring(0, fields.get(1).indexOf(':')));
                }
            }
        }
        assertEquals(Set.of("0100007F"), addresses);
    }

    /** Each atomic operation computes the right value, changes only its own word, and returns the old value. */
    private static void atomicsCompute(Transport transport, RemoteMemory remoteMemory) {
        var random = new SplittableRandom(1);
        long operands = LOCAL;
        long result = LOCAL + 16;
        long copy = LOCAL + 24;
        for (int width : new int[] {4, 8}) {
            long offset = 4L * width;
            long mask = -1L >>> (64 - 8 * width);
            long word = 0;
            for (int i = 0; i < 200; i++) {
                Operation operation = Operation.values()[random.nextInt(Operation.values().length)];
                long operand = random.nextLong();
                long expected = word + random.nextInt(2);
                Long next = switch (operation) {
                    case READ -> word;
                    case SWAP -> operand;
                    case ADD -> word + operand;
                    case COMPARE_AND_SWAP -> expected == word ? operand : word;
                    default -> null;
                };
                assertEquals(
                        next == null ? 0 : 1, transport.capabilities().atomics().maxWords(operation, width));
                if (next != null) {
                    UnsafeMemory.putBits(operands, width, operand);
                    UnsafeMemory.putBits(operands + width, width, expected);
                    succeed(done -> remoteMemory.tryAtomic(operation, width, offset, 1, operands, result, done));
                    assertEquals(word, UnsafeMemory.getBits(result, width) & mask, operation.name());
                    word = next & mask;
                    succeed(done -> remoteMemory.tryRead(MemoryRegion.NONE, copy, offset, 8, done));
                    assertEquals(word, UnsafeMemory.getLong(copy), operation.name());
                }
            }
        }
    }

    /**
     * Several threads send messages and atomic adds. The receiver replies from inside its handler, and adds to the same
     * word with CPU atomics.
     */
    private static void threads(UcxFixture rank) throws Exception {
        int each = 1000;
        long counter = Arena.global().allocate(8, 8).address();
        long one = Arena.global().allocateFrom(ValueLayout.JAVA_LONG, 1).address();
        var seen = new AtomicIntegerArray(3);
        var answers = new AtomicInteger();
        try (UcxFixture other = new UcxFixture(1, UcxFixture.SECRET)) {
            Endpoint there = rank.transport
                    .worker(0)
                    .connect(1, other.transport.worker(0).address());
            Endpoint back = other.transport
                    .worker(0)
                    .connect(0, rank.transport.worker(0).address());
            RemoteMemory remoteMemory = there.unpackKey(other.transport
                    .register(counter, 8, Transport.Access.READ_WRITE)
                    .remoteKey());
            rank.serve((_, _, _) -> answers.decrementAndGet());
            other.serve((worldRank, address, length) -> {
                int number = UnsafeMemory.getInt(address + length - 4);
                if (worldRank == 0 && length == lengthOf(number)) {
                    seen.compareAndSet(UnsafeMemory.getInt(address), number, number + 1);
                }
                UnsafeMemory.getAndAddLong(counter, 1);
                answers.addAndGet(back.trySend(address, 0) ? 1 : 0);
            });
            for (int thread = 0; thread < seen.length(); thread++) {
                long message = LOCAL + (long) thread * Transport.STANDARD_MESSAGE_BYTES;
                UnsafeMemory.putInt(message, thread);
                Thread.ofPlatform().daemon().start(() -> {
                    for (int i = 0; i < each; i++) {
                        int length = lengthOf(i);
                        UnsafeMemory.putInt(message + length - 4, i);
                        await("room for a message", () -> there.trySend(message, length));
                        await("room", () -> remoteMemory.tryAtomic(Operation.ADD, 8, 0, 1, one, 0, _ -> {}));
                    }
                });
            }
            assertTrue(rank.transport.capabilities().atomics().byCpu());
            await("all additions", () -> UnsafeMemory.getLongVolatile(counter) == 2L * each * seen.length());
            assertEquals(List.of(each, each, each).toString(), seen.toString());
            await("all answers", () -> answers.get() == 0);
        }
    }

    private static int lengthOf(int number) {
        return Transport.STANDARD_MESSAGE_BYTES - number * 997 % (Transport.STANDARD_MESSAGE_BYTES - 8);
    }

    /** A message that the transport accepted just before it was closed still arrives. */
    private static void closing(UcxFixture rank) {
        var received = new AtomicInteger();
        try (UcxFixture other = new UcxFixture(1, UcxFixture.SECRET)) {
            int sent = fill(rank.transport
                    .worker(0)
                    .connect(1, other.transport.worker(0).address()));
            other.serve((_, _, _) -> received.incrementAndGet());
            rank.close();
            await("all messages", () -> received.get() == sent);
        }
    }

    /**
     * A message with another job's secret is dropped. Empty memory can be registered. Closing a remote memory frees its
     * key.
     */
    private static void secretsAndKeys(UcxFixture rank) throws Exception {
        var received = new AtomicInteger();
        var warnings = new AtomicInteger();
        Logger log = Logger.getLogger("io.oriel");
        log.setFilter(_ -> warnings.incrementAndGet() < 0);
        try (UcxFixture other = new UcxFixture(1, UcxFixture.SECRET + 1)) {
            rank.serve((_, _, _) -> {});
            other.serve((_, _, _) -> received.incrementAndGet());
            Endpoint endpoint = rank.transport
                    .worker(0)
                    .connect(1, other.transport.worker(0).address());
            assertTrue(endpoint.trySend(LOCAL, 8));
            await("the warning", () -> warnings.get() == 1);
            assertEquals(0, received.get());
            log.setFilter(null);

            try (MemoryRegion empty = other.transport.register(0, 0, Transport.Access.READ_WRITE)) {
                succeed(done -> endpoint.unpackKey(empty.remoteKey()).tryWrite(MemoryRegion.NONE, LOCAL, 0, 0, done));
            }
            try (MemoryRegion registration = other.transport.register(LOCAL, 8, Transport.Access.READ_WRITE)) {
                RemoteMemory remoteMemory = endpoint.unpackKey(registration.remoteKey());
                succeed(done -> remoteMemory.tryRead(MemoryRegion.NONE, LOCAL + 8, 0, 8, done));
                assertEquals(1, ((UcxTransport) rank.transport).owned());
                remoteMemory.close();
                assertEquals(0, ((UcxTransport) rank.transport).owned());
                // A transfer that starts after the close unpacks the key again, and frees it when the transfer ends.
                succeed(done -> remoteMemory.tryRead(MemoryRegion.NONE, LOCAL + 8, 0, 8, done));
                assertEquals(1, ((UcxTransport) other.transport).owned());
            }
            assertEquals(0, ((UcxTransport) other.transport).owned());
            assertEquals(0, ((UcxTransport) rank.transport).owned());
        }
    }

    private static void succeed(Predicate<RemoteMemory.Completion> start) {
        assertNull(Outcome.of(start).failure());
    }

    private static int fill(Endpoint endpoint) {
        int sent = 0;
        while (endpoint.trySend(LOCAL, Transport.STANDARD_MESSAGE_BYTES)) {
            assertFalse(++sent > 20_000, "nothing holds the sender back");
        }
        return sent;
    }

    private static long firstWord(UcxPeerProcess peer) {
        long word = LOCAL + BYTES - 8;
        succeed(done -> peer.remoteMemory().tryRead(MemoryRegion.NONE, word, 0, 8, done));
        return UnsafeMemory.getLong(word);
    }

    private static void assertIdle(Thread thread) throws InterruptedException {
        Thread.sleep(100);
        long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId());
        Thread.sleep(500);
        long used = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()) - before;
        assertTrue(used < 5_000_000, "an idle progress thread used " + used + " ns of CPU in half a second");
    }
}
