package io.oriel.am;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.progress.CoreFixture;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessagingCore;
import io.oriel.transport.Transport;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.memory.RetainedSegment;
import io.oriel.window.state.PscwPartners;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Gives the handler valid batches in which a few bytes are changed, and checks that the memory around its window stays
 * intact.
 */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AmHandlerTest {
    private static final long WINDOW = 77;
    private static final int SIZE = 4096;
    private static final int MOAT = 1 << 16;

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment memory = arena.allocate(MOAT + SIZE + MOAT, 64);
    private final long stateBytes = new WindowStateLayout(1, 0).bytes(1);
    private final MemorySegment state = arena.allocate(stateBytes + MOAT, 128);
    private final MemorySegment message = arena.allocate(Transport.STANDARD_MESSAGE_BYTES);
    private final CoreFixture ranks = new CoreFixture(2);
    private final MessageBuffer view = new MessageBuffer(0);
    private int length;
    private int replies;
    private byte lastStatus;
    private long lastSequence;

    @Test
    void aBatchThatCannotBeHandledGetsAReplyWithItsSequenceThoughItAskedForNone() {
        AmHandler handler = handler(false);
        AmBatch batch = new AmBatch(Transport.STANDARD_MESSAGE_BYTES);
        batch.draft(AmOpcode.ATOMIC, WINDOW, PredefinedType.DOUBLE, Op.BXOR, 0, 1, 0);
        batch.commit(AmOpcode.ATOMIC, 0);
        capture(batch, false, 42);
        handle(handler, length);
        assertEquals(AmFormat.REFUSED, lastStatus);
        assertEquals(42, lastSequence);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void malformedBatchesNeverThrowOrWriteOutsideTheWindow(boolean dynamic) {
        AmHandler handler = handler(dynamic);
        long start = dynamic ? memory.address() + MOAT : 0;
        SplittableRandom random = new SplittableRandom(dynamic ? 1 : 2);
        int rounds = 30_000;
        for (int round = 0; round < rounds; round++) {
            compose(random, start);
            for (int changes = random.nextInt(4); changes > 0; changes--) {
                message.set(ValueLayout.JAVA_BYTE, random.nextInt(Math.min(length, 96)), (byte) random.nextInt());
            }
            handle(handler, random.nextInt(8) == 0 ? random.nextInt(AmFormat.HEADER_BYTES, length) : length);
            // An operation may legitimately take the accumulate lock.
            state.asSlice(0, stateBytes).fill((byte) 0);
        }
        MemorySegment zeros = arena.allocate(MOAT);
        assertEquals(-1, memory.asSlice(0, MOAT).mismatch(zeros));
        assertEquals(-1, memory.asSlice(MOAT + SIZE).mismatch(zeros));
        assertEquals(-1, state.asSlice(stateBytes).mismatch(zeros));
        assertTrue(memory.asSlice(MOAT, SIZE).mismatch(zeros) < SIZE, "some operations were served");
        assertTrue(replies > rounds / 4 && replies < rounds * 9 / 10, replies + " batches were answered");
    }

    /**
     * Leaves a valid batch in the message. Its operations lie close to the window's ends, and some reach beyond them.
     */
    private void compose(SplittableRandom random, long start) {
        AmBatch batch = new AmBatch(Transport.STANDARD_MESSAGE_BYTES);
        for (int operations = random.nextInt(1, 4); operations > 0; operations--) {
            AmOpcode opcode = AmOpcode.values()[random.nextInt(AmOpcode.values().length)];
            PredefinedType type = random.nextBoolean() ? PredefinedType.LONG : PredefinedType.SHORT;
            long offset = start + (random.nextBoolean() ? 0 : SIZE) + random.nextInt(-200, 200);
            if (opcode.isIndexed()) {
                long[] offsets = {start + SIZE / 2, offset};
                int width = type.trueExtent();
                int bytes = width
                        * batch.draftIndexed(
                                opcode,
                                WINDOW,
                                type,
                                Op.SUM,
                                offsets,
                                0,
                                2,
                                width,
                                start > 0 || random.nextBoolean() ? 8 : 4);
                UnsafeMemory.ALL.asSlice(batch.data(2 * bytes), 2L * bytes).fill((byte) 1);
                batch.commit(opcode, bytes);
                continue;
            }
            if (opcode == AmOpcode.SHORT_PUT) {
                batch.draft(opcode, WINDOW, type, Op.NO_OP, offset, 100, 0);
                UnsafeMemory.ALL.asSlice(batch.data(100), 100).fill((byte) 1);
                batch.commit(opcode, 100);
                continue;
            }
            if (opcode.compareTo(AmOpcode.SHORT_GET) >= 0) {
                boolean word = opcode.compareTo(AmOpcode.STATE_STORE) >= 0;
                long where = word ? stateBytes + 8L * random.nextInt(-2, 3) : offset;
                long first = opcode == AmOpcode.COMPARE_AND_SWAP ? 0 : type.trueExtent();
                batch.draft(opcode, WINDOW, type, Op.SUM, where, first, random.nextLong());
                batch.commit(opcode, type.trueExtent());
                continue;
            }
            TypeMap layout =
                    TypeMap.of(Datatype.vector(random.nextInt(1, 9), 2, random.nextInt(-5, 6), TypeMap.of(type)));
            int bytes = batch.draft(
                    opcode, WINDOW, type, Op.SUM, new LayoutCursor().over(layout, 1, offset), layout.size());
            UnsafeMemory.ALL.asSlice(batch.data(bytes), bytes).fill((byte) 1);
            batch.commit(opcode, bytes);
        }
        capture(batch, true, 1);
    }

    /** Sends a batch from rank 1 to a handler at rank 0 that only copies it to {@link #message}. */
    private void capture(AmBatch batch, boolean wantsReply, long sequence) {
        batch.trySend(ranks.core(1).progress().queueTo(0), wantsReply, sequence);
        ranks.drain();
    }

    private void handle(AmHandler handler, int bytes) {
        handler.receive(1, view.wrap(message.address(), bytes));
        ranks.drain();
    }

    private AmHandler handler(boolean dynamic) {
        MessagingCore core = ranks.core(0);
        core.progress().register(WindowMessage.BATCH.tag(), (_, batch) -> {
            length = batch.length();
            UnsafeMemory.copy(batch.address(0, length), message.address(), length);
        });
        ranks.core(1).progress().register(WindowMessage.REPLY.tag(), (_, reply) -> {
            lastStatus = reply.getByte(AmFormat.REPLY_STATUS);
            lastSequence = reply.getLong(AmFormat.SEQUENCE);
            replies += lastStatus == AmFormat.OK ? 1 : 0;
        });
        var windows = new WindowTable<ExposedWindow>();
        ReaderIndicator readers = new ReaderIndicator(
                WindowStateLayout.ATOMIC_READERS, state.address(), new long[] {state.address()}, core.idleStrategy());
        AttachedRegions attachments = dynamic ? new AttachedRegions() : null;
        if (dynamic) {
            attachments.add(new RetainedSegment(memory.asSlice(MOAT, SIZE), ErrorClass.RMA_ATTACH));
        }
        windows.put(
                WINDOW,
                new ExposedWindow(
                        WINDOW,
                        0,
                        dynamic ? 0 : memory.address() + MOAT,
                        dynamic ? 0 : SIZE,
                        state.address(),
                        stateBytes,
                        new LocalAccumulator(
                                new AtomicityMode(AtomicityMode.IntegerAtomics.MESSAGE, false),
                                readers,
                                core.idleStrategy()),
                        new PscwPartners(1, new int[] {0}, new WindowStateLayout(1, 0), state.address()),
                        attachments));
        return new AmHandler(core, windows);
    }
}
