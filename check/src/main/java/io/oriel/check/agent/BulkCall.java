package io.oriel.check.agent;

import io.oriel.check.recording.PendingBuffers;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.Buffers;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The JDK's methods that access many bytes at once, and which bytes those are. */
enum BulkCall {
    ARRAYCOPY,
    FILL_ARRAY,
    FILL_ARRAY_RANGE,
    READ_ARRAY,
    READ_ARRAY_PREFIX,
    READ_ARRAY_RANGE,
    COMPARE_ARRAYS,
    BUFFER_TO_ARRAY,
    ARRAY_TO_BUFFER,
    BUFFER_TO_BUFFER,
    BUFFER_TO_BUFFER_AT,
    SEGMENT_COPY,
    SEGMENT_COPY_ELEMENTS,
    SEGMENT_TO_ARRAY,
    ARRAY_TO_SEGMENT,
    SEGMENT_COPY_FROM,
    SEGMENT_FILL,
    SEGMENT_READ;

    /** The arguments of one call. Its first slot is for what it reads, the second for what it writes, and the third for a second array that it reads. */
    @SuppressWarnings("ArrayRecordComponent") // These records are never compared.
    record Arguments(@Nullable Object[] values, int slot) {
        Object get(int index) {
            return Objects.requireNonNull(values[index]);
        }

        long number(int index) {
            return ((Number) get(index)).longValue();
        }

        long size(int index) {
            return ((ValueLayout) get(index)).byteSize();
        }

        /** Records an access that counts the elements of an array or buffer, or the bytes of a segment. */
        void access(int direction, int index, long first, long count) {
            Object container = get(index);
            if (!container.getClass().isArray() || PendingBuffers.mayInclude(container)) {
                AccessHooks.access(container, first * unitOf(container), count * unitOf(container), slot + direction);
            }
        }

        void accessFrom(int direction, int index, long first, long limit) {
            Object container = get(index);
            if (!(container instanceof Object[])) {
                access(
                        direction,
                        index,
                        first,
                        Math.min(limit, Buffers.byteSize(container) / unitOf(container)) - first);
            }
        }

        void accessAll(int direction, int index) {
            accessFrom(direction, index, 0, Long.MAX_VALUE);
        }

        private static int unitOf(Object container) {
            PredefinedType type = PredefinedType.ofBuffer(container);
            return type == null ? 1 : type.trueExtent();
        }
    }

    private static final int READ = 0;
    private static final int WRITE = 1;
    private static final int READ_SECOND = 2;

    /** Returns null unless a method is a bulk call. */
    static @Nullable BulkCall of(String owner, String name, MethodTypeDesc type) {
        if (owner.equals("java/lang/System")) {
            return name.equals("arraycopy") ? ARRAYCOPY : null;
        }
        if (owner.equals("java/util/Arrays")) {
            return type.parameterCount() > 0 && isPrimitiveArray(type.parameterType(0))
                    ? ofArrays(name, type.parameterCount())
                    : null;
        }
        if (owner.length() == 2 && owner.startsWith("[")) {
            return name.equals("clone") ? READ_ARRAY : null;
        }
        if (owner.equals(ElementCall.SEGMENT)) {
            return ofSegment(name, type);
        }
        return ElementCall.bufferElementBytes(owner) == 0 ? null : ofBuffer(name, type);
    }

    void describe(Arguments call) {
        switch (this) {
            case ARRAYCOPY, SEGMENT_COPY -> copy(call, 0, call.number(1), 2, call.number(3), call.number(4));
            case FILL_ARRAY, SEGMENT_FILL -> call.accessAll(WRITE, 0);
            case FILL_ARRAY_RANGE -> call.accessFrom(WRITE, 0, call.number(1), call.number(2));
            case READ_ARRAY, SEGMENT_READ -> call.accessAll(READ, 0);
            case READ_ARRAY_PREFIX -> call.accessFrom(READ, 0, 0, call.number(1));
            case READ_ARRAY_RANGE -> call.accessFrom(READ, 0, call.number(1), call.number(2));
            case COMPARE_ARRAYS -> {
                call.accessAll(READ, 0);
                call.accessAll(READ_SECOND, 1);
            }
            case BUFFER_TO_ARRAY, ARRAY_TO_BUFFER -> copyWithArray(call);
            case BUFFER_TO_BUFFER -> {
                Buffer source = (Buffer) call.get(1);
                copy(call, 1, source.position(), 0, ((Buffer) call.get(0)).position(), source.remaining());
            }
            case BUFFER_TO_BUFFER_AT -> copy(call, 2, call.number(3), 0, call.number(1), call.number(4));

            case SEGMENT_COPY_ELEMENTS ->
                copy(call, 0, call.number(2), 3, call.number(5), call.number(6) * call.size(1));
            case SEGMENT_TO_ARRAY -> {
                call.access(READ, 0, call.number(2), call.number(5) * call.size(1));
                call.access(WRITE, 3, call.number(4), call.number(5));
            }
            case ARRAY_TO_SEGMENT -> {
                call.access(READ, 0, call.number(1), call.number(5));
                call.access(WRITE, 2, call.number(4), call.number(5) * call.size(3));
            }
            case SEGMENT_COPY_FROM -> copy(call, 1, 0, 0, 0, Buffers.byteSize(call.get(1)));
        }
    }

    /** The forms are (array), (array, offset, length), and both again after an index in the buffer. */
    private void copyWithArray(Arguments call) {
        int array = call.get(1) instanceof Integer ? 2 : 1;
        long index = array == 2 ? call.number(1) : ((Buffer) call.get(0)).position();
        boolean isWhole = call.values().length == array + 1;
        long offset = isWhole ? 0 : call.number(array + 1);
        long length = isWhole ? Array.getLength(call.get(array)) : call.number(array + 2);
        if (this == BUFFER_TO_ARRAY) {
            copy(call, 0, index, array, offset, length);
        } else {
            copy(call, array, offset, 0, index, length);
        }
    }

    private static void copy(Arguments call, int source, long from, int destination, long to, long count) {
        call.access(READ, source, from, count);
        call.access(WRITE, destination, to, count);
    }

    private static @Nullable BulkCall ofArrays(String name, int parameters) {
        return switch (name + parameters) {
            case "fill2", "setAll2", "sort1" -> FILL_ARRAY;
            case "fill4", "sort3" -> FILL_ARRAY_RANGE;
            case "toString1", "hashCode1", "stream1" -> READ_ARRAY;
            case "copyOf2" -> READ_ARRAY_PREFIX;
            case "copyOfRange3", "stream3" -> READ_ARRAY_RANGE;
            case "equals2" -> COMPARE_ARRAYS;
            default -> null;
        };
    }

    private static @Nullable BulkCall ofSegment(String name, MethodTypeDesc type) {
        return switch (name + type.parameterCount()) {
            case "copy5" -> SEGMENT_COPY;
            case "copy6" -> type.parameterType(1).isPrimitive() ? ARRAY_TO_SEGMENT : SEGMENT_TO_ARRAY;
            case "copy7" -> SEGMENT_COPY_ELEMENTS;
            case "copyFrom1" -> SEGMENT_COPY_FROM;
            case "fill1" -> SEGMENT_FILL;
            case "toArray1" -> SEGMENT_READ;
            default -> null;
        };
    }

    private static @Nullable BulkCall ofBuffer(String name, MethodTypeDesc type) {
        boolean hasArray = type.parameterList().stream().anyMatch(ClassDesc::isArray);
        if (name.equals("get")) {
            return hasArray ? BUFFER_TO_ARRAY : null;
        }
        if (!name.equals("put")) {
            return null;
        }
        if (hasArray) {
            return ARRAY_TO_BUFFER;
        }
        boolean hasBuffer = type.parameterList().stream()
                .anyMatch(parameter -> parameter.displayName().endsWith("Buffer"));
        return !hasBuffer ? null : type.parameterCount() == 1 ? BUFFER_TO_BUFFER : BUFFER_TO_BUFFER_AT;
    }

    private static boolean isPrimitiveArray(ClassDesc type) {
        return type.isArray() && type.componentType().isPrimitive();
    }
}
