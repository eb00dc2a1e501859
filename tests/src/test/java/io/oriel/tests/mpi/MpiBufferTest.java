package io.oriel.tests.mpi;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.ShortBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import mpi.MPI;
import mpi.Win;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MpiBufferTest {
    @Test
    void newBuffersAreDirectZeroedAndInNativeOrder() {
        ByteOrder order = ByteOrder.nativeOrder();
        ByteBuffer zeros = ByteBuffer.allocate(24);
        assertEquals(zeros, MPI.newByteBuffer(24));
        assertEquals(zeros.asCharBuffer(), MPI.newCharBuffer(12));
        assertEquals(zeros.asShortBuffer(), MPI.newShortBuffer(12));
        assertEquals(zeros.asIntBuffer(), MPI.newIntBuffer(6));
        assertEquals(zeros.asLongBuffer(), MPI.newLongBuffer(3));
        assertEquals(zeros.asFloatBuffer(), MPI.newFloatBuffer(6));
        assertEquals(zeros.asDoubleBuffer(), MPI.newDoubleBuffer(3));
        assertEquals(
                List.of(order, order),
                List.of(MPI.newByteBuffer(0).order(), MPI.newDoubleBuffer(1).order()));
        assertTrue(MPI.newByteBuffer(0).isDirect() && MPI.newLongBuffer(1).isDirect());
    }

    @Test
    void anImpossibleCapacityIsRefused() {
        assertContains(
                assertThrows(IllegalArgumentException.class, () -> MPI.newByteBuffer(-1))
                        .getMessage(),
                "is -1");
        assertContains(
                assertThrows(IllegalArgumentException.class, () -> MPI.newDoubleBuffer(1 << 29))
                        .getMessage(),
                "268435454");
    }

    @Test
    void slicesStartAtTheOffsetWhateverThePositionAndLimit() {
        ByteBuffer bytes = MPI.newByteBuffer(16).putInt(8, 5).position(1).limit(2);
        assertEquals(5, MPI.slice(bytes, 8).getInt(0));
        assertEquals(List.of(1, 2), List.of(bytes.position(), bytes.limit()));
        assertEquals(
                CharBuffer.wrap("b"),
                MPI.slice(CharBuffer.wrap(new char[] {'a', 'b'}).limit(0), 1));
        assertEquals(
                2, MPI.slice(ShortBuffer.wrap(new short[] {1, 2}).limit(0), 1).get(0));
        assertEquals(2, MPI.slice(MpiSuite.ints(1, 2).position(2), 1).get(0));
        assertEquals(2, MPI.slice(MpiSuite.longs(1, 2).limit(0), 1).get(0));
        assertEquals(
                2, MPI.slice(FloatBuffer.wrap(new float[] {1, 2}).limit(0), 1).get(0));
        assertEquals(
                2, MPI.slice(DoubleBuffer.wrap(new double[] {1, 2}).limit(0), 1).get(0));
        assertEquals(2, MPI.slice(new byte[] {1, 2}, 1).get(0));
        assertEquals('b', MPI.slice(new char[] {'a', 'b'}, 1).get(0));
        assertEquals(2, MPI.slice(new short[] {1, 2}, 1).get(0));
        assertEquals(2, MPI.slice(new long[] {1, 2}, 1).get(0));
        assertEquals(2, MPI.slice(new float[] {1, 2}, 1).get(0));
        assertEquals(2, MPI.slice(new double[] {1, 2}, 1).get(0));
        int[] array = new int[3];
        assertEquals(1, MPI.slice(array, 2).put(0, 9).capacity());
        assertArrayEquals(new int[] {0, 0, 9}, array);
    }

    @Test
    @Tag("slow")
    void aMillionSmallBuffersTakeFlatMemory() {
        assertFlat(1_000_000, 2048);
    }

    @Test
    @Tag("slow")
    void largeBuffersTakeFlatMemory() {
        assertFlat(40, 64 << 20);
    }

    private static void assertFlat(int buffers, int bytes) {
        CommandResult result = Command.job(1, Churn.class, Integer.toString(buffers), Integer.toString(bytes))
                .run()
                .assertClean();
        long peakMebibytes = Long.parseLong(result.out().strip());
        assertTrue(peakMebibytes < 800, () -> peakMebibytes + " MiB");
    }

    /** Makes, uses and drops buffers, and prints the peak resident memory in MiB. */
    static final class Churn {
        private static final int PAGE_INTS = 1024;

        private Churn() {}

        static void main(String[] arguments) throws Exception {
            MPI.Init(arguments);
            // The test keeps only a view of a view. The memory would be reused if that view did not keep it alive.
            IntBuffer kept = MPI.slice(MpiSuite.ints(1, 2), 1);
            Win win = new Win(4, 1, MPI.INFO_NULL, MPI.COMM_WORLD, null, Win.FLAVOR_PRIVATE);
            win.lockAll(0);
            for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
                IntBuffer buffer = MPI.newIntBuffer(Integer.parseInt(arguments[1]) / Integer.BYTES);
                for (int i = 0; i < buffer.capacity(); i += PAGE_INTS) {
                    assertEquals(0, buffer.get(i));
                    buffer.put(i, left);
                }
                win.rPut(buffer, 1, MPI.INT, 0, 0, 1, MPI.INT);
            }
            MpiSuite.assertHolds(kept, 2);
            for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
                if (line.startsWith("VmHWM")) {
                    System.out.println(Long.parseLong(line.replaceAll("\\D", "")) >> 10);
                }
            }
            MPI.Finalize();
        }
    }
}
