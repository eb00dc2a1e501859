package io.oriel.datatype.layout;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * A compiled datatype. It has the type's bounds, its {@link Layout}, which says where the bytes are, and its
 * {@link Signature}, which says what they hold.
 */
public final class TypeMap implements Datatype {
    private static final TypeMap[] PREDEFINED = new TypeMap[PredefinedType.values().length];
    private static final TypeMap[] PACKED = new TypeMap[PREDEFINED.length];

    static {
        for (PredefinedType elementType : PredefinedType.values()) {
            TypeMap type = TypeBuilder.predefined(elementType);
            PREDEFINED[index(elementType)] = type;
            PACKED[index(elementType)] = type.extent == elementType.trueExtent()
                    ? type
                    : TypeBuilder.like("resized", type).buildResized(0, elementType.trueExtent());
        }
    }

    final Layout layout;
    /**
     * The layout with the holes inside predefined elements filled. It is the same object as {@code layout} if there are
     * none.
     */
    final Layout elementLayout;
    /** The type's signature is a repetition of this one. */
    final Signature signature;

    final Bounds bounds;
    /** The number of nested constructors in the type. */
    final int depth;

    private final String name;
    private final @Nullable PredefinedType elementType;
    private final boolean predefined;
    private final long elements;

    // These values are copied from the layout and the bounds, which saves the hot path a load.
    private final long size;
    private final long extent;
    private final long low;
    private final long high;
    private final boolean contiguous;

    /** The type's size if the type is contiguous and smaller than 2^31 bytes, and otherwise 0. */
    private final long contiguousSize;

    private final @Nullable PredefinedType scalarType;

    /** The largest count of elements that is known not to overlap. Losing a race to raise it only repeats a check. */
    private volatile long disjointCount;

    TypeMap(TypeBuilder built, Bounds bounds, boolean predefined) {
        this.name = built.name();
        this.depth = built.depth();
        this.elementType = built.elementType();
        this.elements = built.elements();
        this.layout = built.layout();
        this.elementLayout = built.elementLayout(layout);
        this.signature = built.signature();
        this.bounds = bounds;
        this.predefined = predefined;
        this.size = layout.size;
        this.extent = bounds.extent();
        this.low = layout.low;
        this.high = layout.high;
        this.contiguous = size == 0 || (layout.blocks == 1 && low == 0 && extent == size);
        this.contiguousSize = contiguous && size >>> 31 == 0 ? size : 0;
        this.scalarType = predefined && elementType != null && elementType.isScalar() ? elementType : null;
        this.disjointCount = !layout.provablyDisjoint ? 0 : elementsAreDisjoint() ? Long.MAX_VALUE : 1;
    }

    /** Returns a datatype's compiled form, or throws TYPE if it is null. */
    public static TypeMap of(@Nullable Datatype type) {
        if (type instanceof TypeMap map) {
            return map;
        }
        throw new OrielException(ErrorClass.TYPE, "the datatype is null");
    }

    public static TypeMap of(PredefinedType elementType) {
        return PREDEFINED[index(elementType)];
    }

    /**
     * Returns a predefined type without the padding at its end, so that its extent is
     * {@link PredefinedType#trueExtent()}.
     */
    public static TypeMap packed(PredefinedType elementType) {
        return PACKED[index(elementType)];
    }

    private static int index(PredefinedType elementType) {
        return elementType.ordinal();
    }

    /** Tells whether any count of this type is one ascending block of count × size bytes that starts at offset 0. */
    public boolean isContiguous() {
        return contiguous;
    }

    /** Returns the one predefined type that this is built from, or null if it mixes several. */
    public @Nullable PredefinedType elementType() {
        return elementType;
    }

    public boolean isPredefined() {
        return predefined;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public long lowerBound() {
        return bounds.lower();
    }

    @Override
    public long extent() {
        return extent;
    }

    @Override
    public long trueLowerBound() {
        return low;
    }

    @Override
    public long trueExtent() {
        return high - low;
    }

    /**
     * Returns the number of data bytes in {@code count} elements, or throws COUNT if the count is negative or the
     * result overflows.
     */
    public long bytes(long count) {
        // Two factors below 2^31 cannot overflow.
        return (count | size) >>> 31 == 0 ? count * size : largeBytes(count);
    }

    /**
     * Returns the number of bytes in {@code count} elements if a quick check shows that they are one block from offset
     * 0, and otherwise 0.
     */
    public long contiguousBytes(long count) {
        // The mask is all ones, unless the count is negative or so large that the product might overflow.
        return (count * contiguousSize) & ((count >>> 31) - 1) >> 63;
    }

    /** Returns which predefined scalar type this is, or null if it is any other type. */
    public @Nullable PredefinedType scalarType() {
        return scalarType;
    }

    private long largeBytes(long count) {
        if (count < 0) {
            throw new OrielException(ErrorClass.COUNT, "count " + count + " is negative");
        }
        if (size != 0 && count > Long.MAX_VALUE / size) {
            throw overflow(count);
        }
        return count * size;
    }

    /** Returns the offset of the lowest byte of {@code count > 0} elements, or throws COUNT if it overflows. */
    public long low(long count) {
        return extent >= 0 ? low : inLastElement(low, count);
    }

    /** Returns the offset after the highest byte of {@code count > 0} elements, or throws COUNT if it overflows. */
    public long high(long count) {
        return extent <= 0 ? high : inLastElement(high, count);
    }

    private long inLastElement(long offset, long count) {
        try {
            return size == 0 ? 0 : Math.addExact(offset, Math.multiplyExact(count - 1, extent));
        } catch (ArithmeticException _) {
            throw overflow(count);
        }
    }

    private OrielException overflow(long count) {
        return new OrielException(ErrorClass.COUNT, count + " elements of " + this + " overflow 64 bits");
    }

    /** Returns how many predefined elements are in {@code count} elements of this type. A pair counts as one. */
    public long elements(long count) {
        return bytes(count) == 0 ? 0 : count * elements;
    }

    /**
     * Returns how many values are in the first bytes of a packed stream of this type, or -1 if those end inside a
     * value. A pair counts as two values, and a complex number as one.
     */
    public long elementsIn(long packedBytes) {
        if (packedBytes <= 0 || size == 0) {
            return packedBytes == 0 ? 0 : -1;
        }
        return signature.valuesIn(packedBytes);
    }

    /** Throws TYPE if {@code count} elements have overlapping blocks. Only the first call for a count does any work. */
    public void checkNoOverlap(long count) {
        if (count > disjointCount) {
            searchForOverlap(count);
        }
    }

    private void searchForOverlap(long count) {
        long searched = elementsAreDisjoint() ? 1 : count;
        if (bytes(searched) > high(searched) - low(searched) || OverlapCheck.exists(this, searched)) {
            throw new OrielException(
                    ErrorClass.TYPE,
                    "a destination may not overlap itself, but " + count + " of " + this + " name a byte twice");
        }
        disjointCount = elementsAreDisjoint() ? Long.MAX_VALUE : count;
    }

    private boolean elementsAreDisjoint() {
        return extent >= high - low || extent <= low - high;
    }

    /**
     * Checks that data of one type may be stored as another type. A type that consists only of BYTE matches anything.
     * Pairs and complex numbers count as their parts, and signedness is ignored.
     *
     * @throws OrielException TRUNCATE if the destination is shorter than the source; TYPE if its signature does not
     *     begin with the source's
     */
    public static void checkSignatures(TypeMap from, long fromCount, TypeMap to, long toCount) {
        long bytes = from.bytes(fromCount);
        if (bytes > to.bytes(toCount)
                || (from.signature != to.signature && !from.signature.matches(to.signature, bytes))) {
            throw mismatch(from, fromCount, to, toCount);
        }
    }

    private static OrielException mismatch(TypeMap from, long fromCount, TypeMap to, long toCount) {
        String source = "the source, " + fromCount + " of " + from;
        String destination = "the destination, " + toCount + " of " + to;
        if (from.bytes(fromCount) > to.bytes(toCount)) {
            return new OrielException(
                    ErrorClass.TRUNCATE,
                    source + ", has " + from.bytes(fromCount) + " bytes, but " + destination + ", holds only "
                            + to.bytes(toCount));
        }
        return new OrielException(
                ErrorClass.TYPE, source + ", and " + destination + ", do not hold the same sequence of types");
    }

    @Override
    public Datatype dup() {
        return new TypeMap(TypeBuilder.like("dup", this), bounds, false);
    }

    @Override
    public long pack(Object buffer, long count, long position, Object chunk) {
        return pack(buffer, count, position, chunk, 0, Buffers.byteSize(chunk));
    }

    @Override
    public long pack(Object buffer, long count, long position, Object chunk, long chunkOffset, long maxBytes) {
        return Packing.PACK.copy(this, buffer, count, position, chunk, chunkOffset, maxBytes);
    }

    @Override
    public long unpack(Object buffer, long count, long position, Object chunk) {
        return unpack(buffer, count, position, chunk, 0, Buffers.byteSize(chunk));
    }

    @Override
    public long unpack(Object buffer, long count, long position, Object chunk, long chunkOffset, long maxBytes) {
        return Packing.UNPACK.copy(this, buffer, count, position, chunk, chunkOffset, maxBytes);
    }

    @Override
    public String toString() {
        if (predefined) {
            return name;
        }
        String contents = elementType != null ? " of " + elementType : size == 0 ? "" : " of mixed types";
        return name + contents + " (size " + size + ", extent " + extent + ")";
    }

    /** Returns a hash of the type signature of some packed bytes, by which two ranks can compare theirs. It is 0 for untyped bytes. */
    public long signatureHash(long packedBytes) {
        return signature.fingerprint(packedBytes);
    }
}
