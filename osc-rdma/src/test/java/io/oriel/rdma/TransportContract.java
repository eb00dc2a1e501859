package io.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.TransportFixture.Message;
import io.oriel.transport.AtomicCapabilities.Operation;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import io.oriel.transport.Worker;
import io.oriel.transport.WorkerId;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests what the transport SPI promises, on two transports that communicate over loopback. A subclass opens them. */
@Timeout(30)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class TransportContract {
    private static final long SECRET = 0x5ec2e7;

    private final Arena arena = Arena.ofShared();
    private TransportFixture origin;
    private TransportFixture target;
    private Endpoint forth;
    private Endpoint back;

    protected abstract Transport open(Parameters parameters);

    /** Returns true if the transport should offer every atomic, and false if it should offer none. */
    protected abstract boolean hasAtomics();

    /** Tells whether the transport should offer one atomic operation. */
    protected boolean offers(Operation operation) {
        return hasAtomics();
    }

    /** Tells whether the transport can register pages that the process cannot write. */
    protected boolean registersReadOnlyPages() {
        return true;
    }

    @BeforeAll
    void connect() {
        origin = station(0, SECRET);
        target = station(1, SECRET);

        forth = origin.transport.worker(0).connect(1, target.transport.worker(0).address());
        back = target.transport.worker(0).connect(0, origin.transport.worker(0).address());
    }

    @AfterAll
    void disconnect() {
        origin.close();
        target.close();
        arena.close();
    }

    @Test
    void messagesOfEverySizeKeepTheirOrderEvenToSelf() throws Exception {
        Endpoint self =
                origin.transport.worker(0).connect(0, origin.transport.worker(0).address());
        var random = new SplittableRandom(1);
        String[] texts = new String[300];
        Arrays.setAll(
                texts,
                i -> text(
                        i, i < 130 ? i + 1 : origin.transport.capabilities().maxMessageBytes() >> random.nextInt(10)));
        for (String text : texts) {
            origin.send(forth, text);
            origin.send(self, text);
        }
        for (String text : texts) {
            assertEquals(new Message(0, text), target.take());
            assertEquals(new Message(0, text), origin.take());
        }
    }

    @Test
    void threadsSendAtOnceAndAReceiverReplies() throws Exception {
        target.send(back, "connected");
        assertEquals(new Message(1, "connected"), origin.take());
        Worker.Receiver usual = target.receiver;
        target.receiver = (_, address, length) -> assertTrue(back.trySend(address, length));
        try {
            for (int round = 0; round < 500; round++) {
                for (String name : new String[] {"a", "b"}) {
                    Thread.ofPlatform().daemon().start(() -> {
                        for (int i = 0; i < 8; i++) {
                            origin.send(forth, name + i);
                        }
                    });
                }
                int[] next = new int[2];
                for (int i = 0; i < 16; i++) {
                    String text = origin.take().text();
                    assertEquals(next[text.charAt(0) - 'a']++, text.charAt(1) - '0');
                }
            }
        } finally {
            target.receiver = usual;
        }
    }

    @Test
    void aStalledReceiverPushesBackAndLosesNothing() throws Exception {
        origin.send(forth, "connected");
        target.take();
        int sent = 0;
        int length = origin.transport.capabilities().maxMessageBytes();
        TransportFixture stalled = target;
        synchronized (stalled) {
            while (forth.trySend(arena.allocateFrom(text(sent, length)).address(), length)) {
                assertTrue(++sent < 10_000, "nothing limits what is accepted");
            }
        }
        for (int i = 0; i < sent; i++) {
            assertEquals(new Message(0, text(i, length)), target.take());
        }
    }

    @Test
    void transfersAreCompleteAtTheirDestinationThoughNobodyPolls() throws Exception {
        var random = new SplittableRandom(2);
        MemorySegment window = arena.allocate(9 << 20);
        try (MemoryRegion registration =
                target.transport.register(window.address(), window.byteSize(), Transport.Access.READ_WRITE)) {
            RemoteMemory remoteMemory = forth.unpackKey(registration.remoteKey());
            for (int bytes : new int[] {1, 8, 8191, 65_536, 65_537, 300_001, 8 << 20}) {
                byte[] data = new byte[bytes];
                random.nextBytes(data);
                MemorySegment local = arena.allocateFrom(JAVA_BYTE, data);
                int offset = random.nextInt(1000);
                window.fill((byte) 0);
                try (MemoryRegion here = registerLocal(origin.transport.worker(0), local)) {
                    complete(done -> remoteMemory.tryWrite(here, local.address(), offset, bytes, done));
                    assertEquals(-1, window.asSlice(offset, bytes).mismatch(local));
                    assertEquals(0, window.get(JAVA_BYTE, (long) offset + bytes));
                    local.fill((byte) 0);
                    complete(done -> remoteMemory.tryRead(here, local.address(), offset, bytes, done));
                }
                assertEquals(-1, MemorySegment.ofArray(data).mismatch(local));
            }
        }
    }

    @Test
    void readOnlyPagesAreExposedForReadingOrRefused(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("data"), text(1, 100_000));
        try (FileChannel channel = FileChannel.open(file)) {
            MemorySegment pages = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            MemorySegment local = arena.allocate(pages.byteSize());
            if (!registersReadOnlyPages()) {
                assertThrows(
                        OrielException.class,
                        () -> target.transport.register(pages.address(), pages.byteSize(), Transport.Access.READ));
                return;
            }
            try (MemoryRegion registration =
                            target.transport.register(pages.address(), pages.byteSize(), Transport.Access.READ);
                    MemoryRegion here = registerLocal(origin.transport.worker(0), local)) {
                RemoteMemory remoteMemory = forth.unpackKey(registration.remoteKey());
                complete(done -> remoteMemory.tryRead(here, local.address(), 0, local.byteSize(), done));
                assertEquals(-1, pages.mismatch(local));
            }
        }
    }

    @Test
    void furtherWorkersSendAndWriteAndGetTheirOwnReplies() throws Exception {
        MemorySegment window = arena.allocate(100_000);
        try (MemoryRegion registration =
                target.transport.register(window.address(), window.byteSize(), Transport.Access.READ_WRITE)) {
            for (int index = 1; index <= 3; index++) {
                Worker worker = origin.transport.worker(index);
                Endpoint there = worker.connect(1, target.transport.worker(0).address());
                var replies = new ArrayList<String>();
                Worker.Receiver receiver =
                        (sender, address, _) -> replies.add(sender + ":" + UnsafeMemory.getByte(address));
                long message = arena.allocateFrom(JAVA_BYTE, (byte) index).address();
                pollUntil(worker, receiver, () -> there.trySend(message, 1));
                pollUntil(worker, receiver, () -> !target.messages.isEmpty());
                assertEquals(WorkerId.of(0, index), target.take().sender());
                Endpoint reply = target.transport.worker(0).connect(WorkerId.of(0, index), worker.address());
                pollUntil(worker, receiver, () -> reply.trySend(message, 1));
                pollUntil(worker, receiver, () -> !replies.isEmpty());
                assertEquals(List.of("1:" + index), replies);

                MemorySegment local = arena.allocate(window.byteSize()).fill((byte) index);
                RemoteMemory remoteMemory = there.unpackKey(registration.remoteKey());
                var outcome = new CompletableFuture<Throwable>();
                try (MemoryRegion here = registerLocal(worker, local)) {
                    pollUntil(
                            worker,
                            receiver,
                            () -> remoteMemory.tryWrite(here, local.address(), 0, local.byteSize(), outcome::complete));
                    pollUntil(worker, receiver, outcome::isDone);
                }
                assertNull(outcome.get());
                assertEquals(-1, window.mismatch(local));
            }
        }
        assertNull(origin.messages.poll());
    }

    private void pollUntil(Worker worker, Worker.Receiver receiver, BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            worker.progress(receiver);
            target.pause();
        }
    }

    @Test
    void emptyMemoryCanBeExposed() throws Exception {
        long address = arena.allocate(1).address();
        try (MemoryRegion registration = target.transport.register(address, 0, Transport.Access.READ_WRITE)) {
            RemoteMemory remoteMemory = forth.unpackKey(registration.remoteKey());
            complete(done -> remoteMemory.tryWrite(MemoryRegion.NONE, address, 0, 0, done));
        }
    }

    @Test
    void atomicsAgreeWithArithmetic() throws Exception {
        var random = new SplittableRandom(3);
        long window = arena.allocate(8192, 8).address();
        long operands = arena.allocate(4096, 8).address();
        long results = arena.allocate(4096, 8).address();
        try (MemoryRegion registration = target.transport.register(window, 8192, Transport.Access.READ_WRITE)) {
            RemoteMemory remoteMemory = forth.unpackKey(registration.remoteKey());
            for (Operation operation : Operation.values()) {
                for (int variant = 0; variant < 8; variant++) {
                    int width = (variant & 1) == 0 ? 4 : 8;
                    int most = origin.transport.capabilities().atomics().maxWords(operation, width);
                    assertEquals(offers(operation), most > 0, operation.name());
                    if (most == 0) {
                        continue;
                    }
                    boolean compares = operation == Operation.COMPARE_AND_SWAP;
                    int words = compares || (variant & 2) == 0 ? 1 : Math.min(most, 4096 / width);
                    long fetchTo = compares || operation == Operation.READ || variant < 4 ? results : 0;
                    long[] before = new long[words + 1];
                    for (int i = 0; i <= words; i++) {
                        UnsafeMemory.putBits(window + 8 + (long) i * width, width, random.nextLong());
                        before[i] = UnsafeMemory.getBits(window + 8 + (long) i * width, width);
                        UnsafeMemory.putBits(operands + (long) (i % words) * width, width, random.nextLong());
                    }
                    if (compares) {
                        UnsafeMemory.putBits(operands + width, width, variant < 4 ? before[0] : ~before[0]);
                    }
                    complete(done -> remoteMemory.tryAtomic(operation, width, 8, words, operands, fetchTo, done));
                    for (int i = 0; i < words; i++) {
                        long at = (long) i * width;
                        long expected = compares && variant >= 4
                                ? before[i]
                                : apply(operation, before[i], UnsafeMemory.getBits(operands + at, width));
                        assertEquals(
                                width == 4 ? (int) expected : expected,
                                UnsafeMemory.getBits(window + 8 + at, width),
                                operation.name());
                        if (fetchTo != 0) {
                            assertEquals(before[i], UnsafeMemory.getBits(results + at, width), operation.name());
                        }
                    }
                    assertEquals(before[words], UnsafeMemory.getBits(window + 8 + (long) words * width, width));
                }
            }
        }
    }

    @Test
    void anotherJobsMessagesAreDropped() throws Exception {
        try (TransportFixture stranger = station(0, SECRET + 1)) {
            stranger.send(
                    stranger.transport
                            .worker(0)
                            .connect(1, target.transport.worker(0).address()),
                    "from another job");
        }
        origin.send(forth, "from this job");
        assertEquals(new Message(0, "from this job"), target.take());
        assertNull(target.messages.poll(50, TimeUnit.MILLISECONDS));
    }

    @Test
    void closingSeesMessagesOff() throws Exception {
        try (TransportFixture reader = station(1, SECRET)) {
            Endpoint toWriter;
            try (TransportFixture writer = station(0, SECRET)) {
                Endpoint endpoint = writer.transport
                        .worker(0)
                        .connect(1, reader.transport.worker(0).address());
                toWriter = reader.transport
                        .worker(0)
                        .connect(0, writer.transport.worker(0).address());
                assertEquals(Endpoint.State.RUNNING, toWriter.state());
                for (int i = 0; i < 500; i++) {
                    writer.send(endpoint, text(i, i % 2 == 0 ? 8000 : 8));
                }
            }
            for (int i = 0; i < 500; i++) {
                assertEquals(text(i, i % 2 == 0 ? 8000 : 8), reader.take().text());
            }
            assertNotEquals(Endpoint.State.DEAD, toWriter.state());
        }
    }

    @Test
    void anIdleProgressThreadSleeps() throws Exception {
        origin.send(forth, "connected");
        target.take();
        var threads = ManagementFactory.getThreadMXBean();
        Thread.sleep(50);
        long before = threads.getThreadCpuTime(target.threadId());
        Thread.sleep(300);
        assertFalse(threads.getThreadCpuTime(target.threadId()) - before > 3_000_000, "it used over 1% of a core");
    }

    private static MemoryRegion registerLocal(Worker worker, MemorySegment memory) {
        return worker.registerLocal(memory.address(), memory.byteSize(), Transport.Access.READ_WRITE);
    }

    private TransportFixture station(int worldRank, long secret) {
        return new TransportFixture(open(new Parameters(worldRank, 2, true, secret, Config.fromEnvironment())));
    }

    /** Starts an operation, and waits until the progress threads have completed it. */
    private void complete(Predicate<RemoteMemory.Completion> start) throws Exception {
        var outcome = new CompletableFuture<Throwable>();
        var calls = new Semaphore(0);
        RemoteMemory.Completion completion = failure -> {
            calls.release();
            outcome.complete(failure);
        };
        while (!start.test(completion)) {
            origin.pause();
        }
        assertNull(outcome.get(10, TimeUnit.SECONDS));
        assertEquals(1, calls.availablePermits());
    }

    private static long apply(Operation operation, long old, long operand) {
        return switch (operation) {
            case READ -> old;
            case SWAP, COMPARE_AND_SWAP -> operand;
            case ADD -> old + operand;
            case AND -> old & operand;
            case OR -> old | operand;
            case XOR -> old ^ operand;
            case MIN -> Math.min(old, operand);
            case MAX -> Math.max(old, operand);
            case UNSIGNED_MIN -> Long.compareUnsigned(old, operand) < 0 ? old : operand;
            case UNSIGNED_MAX -> Long.compareUnsigned(old, operand) > 0 ? old : operand;
        };
    }

    private static String text(int number, int length) {
        return (number + ";").repeat(length).substring(0, length);
    }
}
