package io.oriel.datatype;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.management.ThreadMXBean;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.LayoutDecoder;
import io.oriel.datatype.layout.LayoutEncoder;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.Buffers;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PackAllocationTest {
    private static final int BYTES = 1024;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /**
     * Arrays are wrapped in segments that only the optimising compiler removes, so this method waits for that compiler.
     */
    private static void assertSettlesAtZero(Runnable work) {
        long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
        long allocated;
        do {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 200; i++) {
                work.run();
            }
            allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
        } while (allocated > 0 && System.nanoTime() - deadline < 0);
        assertEquals(0, allocated);
    }

    @Test
    void copiesAllocateNothingAfterEveryKindOfBuffer(@TempDir Path folder) throws IOException {
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared();
                FileChannel file = FileChannel.open(
                        folder.resolve("mapped"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE)) {
            List<Object> kinds = new ArrayList<>();
            TestBuffer.everyKind(BYTES, confined, shared).forEach(storage -> kinds.add(storage.buffer()));
            kinds.add(new boolean[BYTES]);
            kinds.add(file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES));
            kinds.add(file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES, shared));
            Object[] buffers = kinds.toArray();
            long raw = confined.allocate(BYTES).address();
            TypeMap column = TypeMap.of(Datatype.vector(8, 1, 4, Datatype.DOUBLE));
            var from = new LayoutCursor();
            var to = new LayoutCursor();
            assertSettlesAtZero(() -> {
                for (Object buffer : buffers) {
                    long address = Buffers.address(buffer, 0, BYTES, true);
                    Object base = address == Buffers.UNPINNED ? buffer : null;
                    Copy.bytes(base, address, null, raw, 8);
                    Copy.bytes(null, raw, base, address, 100);
                    Copy.store(base, address, 4, Copy.load(base, address + 1, 4));
                    Copy.layouts(base, from.over(column, 1, address), null, to.overContiguous(raw, 64), 64);
                }
            });
        }
    }

    @Test
    void checksPackingAndTheWireAllocateNothing() {
        try (Arena arena = Arena.ofConfined()) {
            Object data = arena.allocate(BYTES);
            Object chunk = arena.allocate(BYTES);
            long message = arena.allocate(BYTES).address();
            TypeMap pairs = TypeMap.of(Datatype.resized(Datatype.vector(4, 1, 3, Datatype.SHORT_INT), 0, 8));
            TypeMap fields = TypeMap.of(Datatype.struct(
                    new long[] {1, 1}, new long[] {0, 2}, new Datatype[] {Datatype.UINT16, Datatype.INT}));
            var layout = new LayoutCursor();
            var wire = new LayoutEncoder();
            var reader = new LayoutDecoder();
            assertSettlesAtZero(() -> {
                TypeMap.checkSignatures(pairs, 3, fields, 13);
                pairs.unpack(data, 3, 5, chunk);
                wire.write(layout.over(pairs, 3, 0), 72, 1, message, BYTES, true);
                reader.over(message, wire.written(), 0, 1);
            });
        }
    }
}
