package io.oriel.rma;

import io.oriel.datatype.layout.Copy;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** Reads or writes the first element of an application's buffer, as sign-extended bits. */
final class ScalarAccess {
    private ScalarAccess() {}

    /** Checks a buffer, and reads its first element. */
    static long read(@Nullable Object buffer, int width) {
        long address = Buffers.address(buffer, 0, width, false);
        try {
            return address == Buffers.UNPINNED ? Copy.load(buffer, 0, width) : UnsafeMemory.getBits(address, width);
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    /** Writes to a buffer for which {@link Buffers#address} has returned an address. */
    static void write(@Nullable Object buffer, long address, int width, long bits) {
        try {
            if (address == Buffers.UNPINNED) {
                Copy.store(buffer, 0, width, bits);
            } else {
                UnsafeMemory.putBits(address, width, bits);
            }
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }
}
