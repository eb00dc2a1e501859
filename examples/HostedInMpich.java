import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.oriel.Epoch;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Uses Oriel's windows inside another MPI. MPICH starts the job and supplies the four methods of {@link Host}. Of
 * Oriel's jars, the program needs only {@code datatype}, {@code ops}, {@code osc-api} and {@code osc-sm}.
 *
 * <p>Usage:
 * {@code mpiexec.mpich -n 4 java --enable-native-access=ALL-UNNAMED -cp JARS examples/HostedInMpich.java [LIBRARY]}
 */
public final class HostedInMpich {
    private static final int TICKETS_A_RANK = 1000;

    private HostedInMpich() {}

    public static void main(String[] args) {
        Mpich mpi = new Mpich(args.length > 0 ? args[0] : "libmpich.so.12");
        try (Engine engine = Engine.start(mpi)) {
            drawTickets(new Team(engine, engine.group(), mpi), mpi);
        } catch (RuntimeException e) {
            // The other ranks may be waiting for this one inside MPICH.
            e.printStackTrace();
            mpi.abort(1);
        }
        mpi.finish();
    }

    /**
     * Lets all ranks draw numbers from one counter through Oriel, and then checks through MPICH that each number was
     * drawn once.
     */
    private static void drawTickets(Team team, Host mpi) {
        ByteBuffer mine = ByteBuffer.allocate(TICKETS_A_RANK * Integer.BYTES);
        try (Window counter = Window.allocate(team, team.rank() == 0 ? 1 : 0, Datatype.INT);
                Epoch _ = counter.lockAll()) {
            while (mine.hasRemaining()) {
                mine.putInt(counter.fetchAndOp(1, Op.SUM, 0, 0));
            }
        }

        boolean[] drawn = new boolean[TICKETS_A_RANK * team.size()];
        for (byte[] bytes : mpi.allGather(mine.array())) {
            for (ByteBuffer tickets = ByteBuffer.wrap(bytes); tickets.hasRemaining(); ) {
                drawn[tickets.getInt()] = true;
            }
        }
        for (int ticket = 0; ticket < drawn.length; ticket++) {
            if (!drawn[ticket]) {
                throw new IllegalStateException("nobody drew ticket " + ticket);
            }
        }
        if (team.rank() == 0) {
            System.out.println(team.size() + " ranks drew " + drawn.length + " tickets, each once");
        }
    }

    /** Makes {@code MPI_COMM_WORLD} a host. MPICH's handles are integers, whose values its ABI fixes. */
    private static final class Mpich implements Host {
        private static final int COMM_WORLD = 0x44000000;
        private static final int BYTE = 0x4c00010d;
        private static final int INT = 0x4c000405;
        private static final int THREAD_SERIALIZED = 2;

        private final SymbolLookup library;
        private final int rank;
        private final int size;

        Mpich(String libraryName) {
            try (Arena arena = Arena.ofConfined()) {
                // MPICH may load UCX, which would take over the signals that the JVM needs.
                SymbolLookup libc = Linker.nativeLinker().defaultLookup();
                call(libc, "setenv", arena.allocateFrom("UCX_ERROR_SIGNALS"), arena.allocateFrom(""), 1);
                call(libc, "setenv", arena.allocateFrom("UCX_DEBUG_SIGNO"), arena.allocateFrom("0"), 1);
                library = SymbolLookup.libraryLookup(libraryName, Arena.global());

                MemorySegment result = arena.allocate(JAVA_INT);
                call(library, "MPI_Init_thread", MemorySegment.NULL, MemorySegment.NULL, THREAD_SERIALIZED, result);
                call(library, "MPI_Comm_rank", COMM_WORLD, result);
                rank = result.get(JAVA_INT, 0);
                call(library, "MPI_Comm_size", COMM_WORLD, result);
                size = result.get(JAVA_INT, 0);
            }
        }

        @Override
        public int rank() {
            return rank;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public byte[][] allGather(byte[] mine) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment length = arena.allocateFrom(JAVA_INT, mine.length);
                MemorySegment lengths = arena.allocate(JAVA_INT, size);
                call(library, "MPI_Allgather", length, 1, INT, lengths, 1, INT, COMM_WORLD);

                int[] starts = new int[size + 1];
                for (int peer = 0; peer < size; peer++) {
                    starts[peer + 1] = Math.addExact(starts[peer], lengths.getAtIndex(JAVA_INT, peer));
                }
                MemorySegment sent = arena.allocateFrom(JAVA_BYTE, mine);
                MemorySegment received = arena.allocate(starts[size]);
                MemorySegment places = arena.allocateFrom(JAVA_INT, starts);
                call(library, "MPI_Allgatherv", sent, mine.length, BYTE, received, lengths, places, BYTE, COMM_WORLD);

                byte[] joined = received.toArray(JAVA_BYTE);
                byte[][] all = new byte[size][];
                Arrays.setAll(all, peer -> Arrays.copyOfRange(joined, starts[peer], starts[peer + 1]));
                return all;
            }
        }

        @Override
        public void abort(int status) {
            try {
                call(library, "MPI_Abort", COMM_WORLD, status);
            } finally {
                Runtime.getRuntime().halt(status);
            }
        }

        void finish() {
            call(library, "MPI_Finalize");
        }

        /**
         * Calls a C function that takes integers and pointers, and returns 0 for success. No call of a host needs to be
         * fast.
         */
        private static void call(SymbolLookup library, String name, Object... arguments) {
            MemoryLayout[] parameters = Arrays.stream(arguments)
                    .map(argument -> argument instanceof Integer ? JAVA_INT : ADDRESS)
                    .toArray(MemoryLayout[]::new);
            MethodHandle function = Linker.nativeLinker()
                    .downcallHandle(library.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
            int status;
            try {
                status = (int) function.invokeWithArguments(arguments);
            } catch (Throwable e) {
                throw new IllegalStateException("cannot call " + name, e);
            }
            if (status != 0) {
                throw new IllegalStateException(name + " returned " + status);
            }
        }
    }
}
