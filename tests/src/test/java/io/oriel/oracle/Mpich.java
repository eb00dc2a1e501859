package io.oriel.oracle;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** MPICH as a job of one rank. Its handles and constants are integers, whose values its ABI fixes. */
final class Mpich implements AutoCloseable {
    static final int ORDER_C = 56;
    static final int ORDER_FORTRAN = 57;
    static final int DISTRIBUTE_BLOCK = 121;
    static final int DISTRIBUTE_CYCLIC = 122;
    static final int DISTRIBUTE_NONE = 123;
    static final int DEFAULT_LENGTH = -49767;

    private static final int COMM_WORLD = 0x44000000;
    private static final int COMM_SELF = 0x44000001;
    private static final int INFO_NULL = 0x1c000000;
    private static final int ERRORS_RETURN = 0x54000001;

    /** A lower bound and an extent. */
    record Bounds(long lower, long extent) {
        long upper() {
            return lower + extent;
        }
    }

    private final SymbolLookup library;
    private final Map<String, MethodHandle> functions = new HashMap<>();
    private final Deque<Integer> derived = new ArrayDeque<>();
    private final MemorySegment first = Arena.global().allocate(JAVA_LONG);
    private final MemorySegment second = Arena.global().allocate(JAVA_LONG);

    Mpich(String libraryName) {
        library = SymbolLookup.libraryLookup(libraryName, Arena.global());
        call("MPI_Init", MemorySegment.NULL, MemorySegment.NULL);
        call("MPI_Comm_set_errhandler", COMM_WORLD, ERRORS_RETURN);
        call("MPI_Comm_set_errhandler", COMM_SELF, ERRORS_RETURN);
    }

    static int handle(PredefinedType type) {
        return switch (type) {
            case BYTE -> 0x4c00010d;
            case BOOLEAN -> 0x4c00013f;
            case INT8 -> 0x4c000137;
            case UINT8 -> 0x4c00013b;
            case SHORT -> 0x4c000238;
            case UINT16 -> 0x4c00023c;
            case INT -> 0x4c000439;
            case UINT32 -> 0x4c00043d;
            case LONG -> 0x4c00083a;
            case UINT64 -> 0x4c00083e;
            case FLOAT -> 0x4c00040a;
            case DOUBLE -> 0x4c00080b;
            case FLOAT_COMPLEX -> 0x4c000840;
            case DOUBLE_COMPLEX -> 0x4c001041;
            case SHORT_INT -> 0x8c000003;
            case INT_INT -> 0x4c000816;
            case LONG_INT -> 0x8c000002;
            case FLOAT_INT -> 0x8c000000;
            case DOUBLE_INT -> 0x8c000001;
        };
    }

    private static int handle(Op op) {
        return switch (op) {
            case MAX -> 0x58000001;
            case MIN -> 0x58000002;
            case SUM -> 0x58000003;
            case PROD -> 0x58000004;
            case LAND -> 0x58000005;
            case BAND -> 0x58000006;
            case LOR -> 0x58000007;
            case BOR -> 0x58000008;
            case LXOR -> 0x58000009;
            case BXOR -> 0x5800000a;
            case MINLOC -> 0x5800000b;
            case MAXLOC -> 0x5800000c;
            case REPLACE -> 0x5800000d;
            case NO_OP -> 0x5800000e;
        };
    }

    /** Calls the constructor {@code MPI_Type_NAME}. The type lives until {@link #freeTypes}. */
    int type(String name, Object... arguments) {
        Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = first;
        call("MPI_Type_" + name, all);
        derived.push(first.get(JAVA_INT, 0));
        call("MPI_Type_commit", first);
        return derived.element();
    }

    void freeTypes() {
        while (!derived.isEmpty()) {
            first.set(JAVA_INT, 0, derived.pop());
            call("MPI_Type_free", first);
        }
    }

    long size(int type) {
        call("MPI_Type_size_c", type, first);
        return first.get(JAVA_LONG, 0);
    }

    Bounds bounds(int type) {
        call("MPI_Type_get_extent", type, first, second);
        return new Bounds(first.get(JAVA_LONG, 0), second.get(JAVA_LONG, 0));
    }

    Bounds trueBounds(int type) {
        call("MPI_Type_get_true_extent", type, first, second);
        return new Bounds(first.get(JAVA_LONG, 0), second.get(JAVA_LONG, 0));
    }

    void pack(MemorySegment buffer, long count, int type, MemorySegment stream) {
        call("MPI_Pack_c", buffer, count, type, stream, stream.byteSize(), first.fill((byte) 0), COMM_SELF);
        assertEquals(stream.byteSize(), first.get(JAVA_LONG, 0), "the bytes that MPICH packed");
    }

    void unpack(MemorySegment buffer, long count, int type, MemorySegment stream) {
        call("MPI_Unpack_c", stream, stream.byteSize(), first.fill((byte) 0), buffer, count, type, COMM_SELF);
    }

    /** Combines the operands into the target, and tells whether MPICH accepted the operation. */
    boolean combine(MemorySegment operands, MemorySegment target, int count, PredefinedType elementType, Op op) {
        int type = handle(elementType);
        if (op != Op.REPLACE && op != Op.NO_OP) {
            return status("MPI_Reduce_local", operands, target, count, type, handle(op)) == 0;
        }
        // Only windows accept REPLACE and NO_OP.
        try (Arena arena = Arena.ofConfined()) {
            call("MPI_Win_create", target, target.byteSize(), 1, INFO_NULL, COMM_SELF, first);
            int window = first.get(JAVA_INT, 0);
            MemorySegment old = arena.allocate(target.byteSize());
            call("MPI_Win_fence", 0, window);
            call("MPI_Get_accumulate", operands, count, type, old, count, type, 0, 0L, count, type, handle(op), window);
            call("MPI_Win_fence", 0, window);
            call("MPI_Win_free", first);
            return true;
        }
    }

    /** Tells MPICH 4 from MPICH 5, by the version of the standard that it follows. */
    boolean isVersion4() {
        call("MPI_Get_version", first, second);
        return first.get(JAVA_INT, 0) == 4;
    }

    @Override
    public void close() {
        freeTypes();
        call("MPI_Finalize");
    }

    private void call(String name, Object... arguments) {
        assertEquals(0, status(name, arguments), () -> name + Arrays.deepToString(arguments));
    }

    private int status(String name, Object... arguments) {
        MethodHandle function = functions.computeIfAbsent(name, _ -> link(name, arguments));
        try (Arena arena = Arena.ofConfined()) {
            Object[] values = new Object[arguments.length];
            Arrays.setAll(values, i -> switch (arguments[i]) {
                case int[] array -> arena.allocateFrom(JAVA_INT, array);
                case long[] array -> arena.allocateFrom(JAVA_LONG, array);
                case Object other -> other;
            });
            return (int) function.invokeWithArguments(values);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + name, e);
        }
    }

    private MethodHandle link(String name, Object[] arguments) {
        MemoryLayout[] parameters = Arrays.stream(arguments)
                .map(argument ->
                        argument instanceof Integer ? JAVA_INT : argument instanceof Long ? JAVA_LONG : ADDRESS)
                .toArray(MemoryLayout[]::new);
        return Linker.nativeLinker()
                .downcallHandle(library.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }
}
