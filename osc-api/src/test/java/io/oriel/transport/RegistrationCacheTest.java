package io.oriel.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.progress.CoreFixture;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RegistrationCacheTest {
    private static final int BYTES = 1 << 16;

    private final Arena memory = Arena.ofAuto();
    private int registered;
    private int open;
    private boolean refuses;
    private final RegistrationCache cache = new RegistrationCache(this::register, true);

    @Test
    void aSegmentKeepsItsRegistrationUntilItIsIdle() {
        MemorySegment buffer = memory.allocate(BYTES, BYTES);
        use(buffer, Transport.Access.READ_WRITE);
        use(buffer, Transport.Access.READ);
        assertEquals(1, registered);
        IntStream.range(0, 100).forEach(_ -> cache.tick());
        assertEquals(0, open);
    }

    @Test
    void aRegistrationForReadingServesNoWrite() {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BYTES);
        use(buffer, Transport.Access.READ);
        use(buffer, Transport.Access.READ);
        use(buffer, Transport.Access.READ_WRITE);
        assertEquals(2, registered);
    }

    @Test
    void theSameAddressInAnotherSegmentIsRegisteredAnew() {
        MemorySegment pages = memory.allocate(BYTES);
        try (Arena arena = Arena.ofConfined()) {
            for (int i = 1; i <= 2; i++) {
                use(pages.reinterpret(arena, null), Transport.Access.READ);
                assertEquals(i, registered);
            }
        }
    }

    @Test
    void memoryThatMayBeFreedUnnoticedIsNotKept() {
        MemorySegment raw =
                MemorySegment.ofAddress(memory.allocate(BYTES).address()).reinterpret(BYTES);
        assertNull(acquire(raw, Transport.Access.READ, false));
        acquire(raw, Transport.Access.READ, true).release();
        assertEquals(List.of(1, 0), List.of(registered, open));
        try (Arena shared = Arena.ofShared()) {
            assertNull(acquire(shared.allocate(BYTES), Transport.Access.READ, true));
        }
    }

    @Test
    void orielsOwnBlockIsRegisteredOnceAndFreedOnlyAfterItsTransfer() {
        long address = memory.allocate(BYTES).address();
        List<String> calls = new ArrayList<>();
        var allocator =
                CoreFixture.standIn(SharedMemoryAllocator.class, (method, _) -> calls.add(method) ? address : 0);
        for (int life = 1; life <= 2; life++) {
            calls.clear();
            RegistrationCache.Entry inFlight;
            try (Arena arena = Arena.ofShared()) {
                MemorySegment block = MemorySegment.ofAddress(OwnedBlock.allocate(allocator, BYTES, 8))
                        .reinterpret(BYTES, arena, _ -> OwnedBlock.free(address));
                use(block.asSlice(0, 8), Transport.Access.READ);
                IntStream.range(0, 100).forEach(_ -> cache.tick());
                inFlight = acquire(block, Transport.Access.READ, false);
            }
            assertEquals(List.of("allocate"), calls);
            inFlight.release();
            assertEquals(List.of("allocate", "free"), calls);
            assertEquals(life, registered);
        }
        cache.tick();
        assertEquals(0, open);
    }

    @Test
    void aRefusalIsRememberedForAWhile() {
        MemorySegment buffer = memory.allocate(BYTES);
        refuses = true;
        assertNull(acquire(buffer, Transport.Access.READ, true));
        refuses = false;
        assertNull(acquire(buffer, Transport.Access.READ, true));
        IntStream.range(0, 100).forEach(_ -> cache.tick());
        assertNotNull(acquire(buffer, Transport.Access.READ, true));
    }

    @Test
    void anEvictedRegistrationStaysOpenForItsTransfer() {
        RegistrationCache.Entry inFlight = acquire(memory.allocate(BYTES), Transport.Access.READ, false);
        IntStream.range(0, 100).forEach(_ -> cache.tick());
        assertEquals(1, open);
        inFlight.release();
        assertEquals(0, open);
    }

    @Test
    void aBouncePoolThatCannotRegisterHasNoBuffersUntilLater() {
        var pool = new BouncePool(this::register);
        refuses = true;
        assertNull(pool.acquire(8));
        assertFalse(pool.hasAny(8));
        refuses = false;
        IntStream.range(0, 100).forEach(_ -> pool.tick());
        BouncePool.BounceBuffer buffer = pool.acquire(5000);
        assertTrue(buffer.size() >= 5000);
        pool.release(buffer);
        assertSame(buffer, pool.acquire(6000));
        assertEquals(1, registered);
    }

    private void use(Object buffer, Transport.Access access) {
        acquire(buffer, access, false).release();
    }

    private RegistrationCache.Entry acquire(Object buffer, Transport.Access access, boolean evenOnce) {
        TypedBuffer typed = TypedBuffer.source(buffer, Buffers.byteSize(buffer), Datatype.BYTE);
        return cache.acquire(typed, RegistrationCache.addressOf(typed, typed.start()), typed.bytes(), access, evenOnce);
    }

    @SuppressWarnings("UnusedVariable") // The method has the signature of a registrar.
    private MemoryRegion register(long address, long bytes, Transport.Access access) {
        if (refuses) {
            throw new OrielException(ErrorClass.NO_MEM, "refused");
        }
        registered++;
        open++;
        return CoreFixture.standIn(MemoryRegion.class, (_, _) -> open--);
    }
}
