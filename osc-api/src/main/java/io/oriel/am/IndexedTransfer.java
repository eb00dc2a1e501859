package io.oriel.am;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.ops.Op;
import org.jspecify.annotations.Nullable;

/** The origin's side of an indexed operation, whose blocks are numbered. */
public interface IndexedTransfer {
    PredefinedType element();

    Op op();

    long blockBytes();

    /** Returns the offset of each block in its target's window. */
    long[] offsets();

    /** Returns the position of each block in the origin and result buffers, or null if the blocks follow each other there. */
    long @Nullable [] positions();

    /** Packs the data that the blocks from {@code first} up to {@code end} carry to an address. */
    void pack(int first, int end, long to);

    /** Returns the buffer that fetched blocks go to. */
    TypedBuffer result();
}
