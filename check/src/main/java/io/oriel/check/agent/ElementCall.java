package io.oriel.check.agent;

import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import org.jspecify.annotations.Nullable;

/**
 * A method of a buffer or segment that loads or stores one value.
 *
 * @param index which operand is the index, counting the receiver as 0. It is {@link #RELATIVE} if a buffer's position is used
 * @param scale the bytes that the index counts
 */
record ElementCall(boolean writes, int index, int scale, int bytes) {
    static final int RELATIVE = -1;
    static final String SEGMENT = "java/lang/foreign/MemorySegment";

    /** Returns null unless a method is such a call. */
    static @Nullable ElementCall of(String owner, String name, MethodTypeDesc type) {
        boolean writes = name.startsWith("put") || name.startsWith("set");
        int parameters = type.parameterCount() - (writes ? 1 : 0);
        if (parameters < 0 || !(writes || name.startsWith("get"))) {
            return null;
        }
        ClassDesc value = writes ? type.parameterType(parameters) : type.returnType();
        int bytes = bytesOf(TypeKind.from(value));
        if (owner.equals(SEGMENT)) {
            boolean isIndexed = name.endsWith("AtIndex");
            return isIndexed || name.length() == "get".length()
                    ? new ElementCall(writes, 2, isIndexed ? bytes : 1, bytes)
                    : null;
        }
        int scale = bufferElementBytes(owner);
        boolean isSingle = value.isPrimitive()
                && parameters <= 1
                && type.parameterList().stream().allMatch(ClassDesc::isPrimitive);
        return scale != 0 && isSingle ? new ElementCall(writes, parameters == 1 ? 1 : RELATIVE, scale, bytes) : null;
    }

    /** Returns 0 unless the class is a typed buffer. */
    static int bufferElementBytes(String owner) {
        return switch (owner) {
            case "java/nio/ByteBuffer", "java/nio/MappedByteBuffer" -> Byte.BYTES;
            case "java/nio/ShortBuffer", "java/nio/CharBuffer" -> Short.BYTES;
            case "java/nio/IntBuffer", "java/nio/FloatBuffer" -> Integer.BYTES;
            case "java/nio/LongBuffer", "java/nio/DoubleBuffer" -> Long.BYTES;
            default -> 0;
        };
    }

    /** A reference stands for an address here. */
    static int bytesOf(TypeKind kind) {
        return switch (kind) {
            case BOOLEAN, BYTE -> Byte.BYTES;
            case SHORT, CHAR -> Short.BYTES;
            case INT, FLOAT -> Integer.BYTES;
            default -> Long.BYTES;
        };
    }
}
