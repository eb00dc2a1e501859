package io.oriel.datatype;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/** The argument checks that the datatype constructors share. Each error message starts with the constructor's name. */
final class ConstructorChecks {
    private ConstructorChecks() {}

    static <T> T present(String constructor, String name, @Nullable T value) {
        if (value == null) {
            throw new OrielException(ErrorClass.ARG, constructor + ": " + name + " is null");
        }
        return value;
    }

    static long count(String constructor, String name, long value) {
        if (value < 0) {
            throw new OrielException(ErrorClass.COUNT, constructor + ": " + name + " " + value + " is negative");
        }
        return value;
    }

    static long blockLength(String constructor, long[] blockLengths, int i) {
        long length = blockLengths[i];
        return length >= 0 ? length : count(constructor, "block " + i + "'s length", length);
    }

    static void sameLength(String constructor, String name, int length, String otherName, int otherLength) {
        if (length != otherLength) {
            throw new OrielException(
                    ErrorClass.ARG,
                    constructor + ": " + name + " has " + length + " entries, but " + otherName + " has "
                            + otherLength);
        }
    }

    static long bytes(String constructor, long units, long unitBytes) {
        try {
            return Math.multiplyExact(units, unitBytes);
        } catch (ArithmeticException e) {
            throw new OrielException(
                    ErrorClass.TYPE,
                    constructor + ": " + units + " times " + unitBytes + " bytes overflows 64 bits",
                    e);
        }
    }
}
