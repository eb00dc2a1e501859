package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/**
 * Compiles one datatype from a list of blocks, in constant time for each block. Every constructor uses this class, so
 * it is the one place that knows MPI's rules for bounds, and that refuses overflow and deep nesting.
 */
public final class TypeBuilder {
    private static final int MAX_DEPTH = 64;

    private final String name;
    private final boolean struct;
    private final LayoutBuilder layout = new LayoutBuilder();
    private final Signature.Builder signature = new Signature.Builder();
    /** This builder exists from the first element with an inner hole on. Until then it would equal {@code layout}. */
    private @Nullable LayoutBuilder elementLayout;

    private int depth;
    private long elements;
    private @Nullable PredefinedType elementType;
    private boolean mixed;

    private long lower = Long.MAX_VALUE;
    private long upper = Long.MIN_VALUE;
    private long alignment = 1;
    private boolean sticky;

    private TypeBuilder(String name, boolean struct, int depth, @Nullable PredefinedType elementType) {
        this.name = name;
        this.struct = struct;
        this.depth = checkDepth(name, depth);
        this.elementType = elementType;
    }

    /** Starts a type whose blocks all consist of {@code type}. */
    public static TypeBuilder around(String name, TypeMap type) {
        return new TypeBuilder(name, false, type.depth + 1, type.elementType());
    }

    /** Starts a type that has the same data as {@code type}, and is therefore nested no deeper. */
    public static TypeBuilder like(String name, TypeMap type) {
        return new TypeBuilder(name, false, type.depth, type.elementType()).add(0, 1, type);
    }

    /** Starts a type whose blocks each have their own type. */
    public static TypeBuilder struct() {
        return new TypeBuilder("struct", true, 1, null);
    }

    /** Returns a type with the layout and bounds of another. It consists of BYTE, so that it matches any signature. */
    public static TypeMap bytesOf(TypeMap type) {
        var builder = new TypeBuilder("layout", false, type.depth, PredefinedType.BYTE);
        if (type.size() > 0) {
            builder.layout.add(0, 1, type.extent(), type.layout);
        }
        builder.elements = type.size();
        return new TypeMap(builder, type.bounds, false);
    }

    static TypeMap predefined(PredefinedType elementType) {
        var builder = new TypeBuilder(elementType.name(), false, 0, elementType);
        Signature signature = Signature.of(elementType);
        builder.signature.add(
                signature,
                elementType == PredefinedType.SHORT_INT ? Short.BYTES + Integer.BYTES : elementType.trueExtent());
        builder.elements = 1;
        if (elementType == PredefinedType.SHORT_INT) {
            builder.layout.addBlock(0, Short.BYTES).addBlock(Integer.BYTES, Integer.BYTES);
            builder.elementLayout = new LayoutBuilder().addBlock(0, elementType.trueExtent());
        } else {
            builder.layout.addBlock(0, elementType.trueExtent());
        }
        long alignment = signature.widestScalar();
        long extent = Math.ceilDiv(elementType.trueExtent(), alignment) * alignment;
        return new TypeMap(builder, new Bounds(0, extent, alignment, false), true);
    }

    /** Returns {@code depth}, or throws TYPE if types may not nest that deep. */
    public static int checkDepth(String name, int depth) {
        if (depth > MAX_DEPTH) {
            throw new OrielException(
                    ErrorClass.TYPE, name + ": types nest " + depth + " deep, but the limit is " + MAX_DEPTH);
        }
        return depth;
    }

    /** Appends {@code count} elements, each of which starts one extent after the previous one. */
    public TypeBuilder add(long displacement, long count, TypeMap type) {
        return add(displacement, count, type.extent(), type);
    }

    /** Appends {@code count} elements, each of which starts {@code stride} bytes after the previous one. */
    public TypeBuilder add(long displacement, long count, long stride, TypeMap type) {
        boolean hasData = count > 0 && type.size() > 0;
        if (struct) {
            addMember(type, hasData);
        }
        try {
            // As in MPICH, an empty type takes up room only as a member of a struct.
            if (hasData || (struct && count > 0)) {
                addBounds(
                        displacement, Math.addExact(displacement, Math.multiplyExact(count - 1, stride)), type.bounds);
            }
            if (hasData) {
                addData(displacement, count, stride, type);
            }
        } catch (ArithmeticException e) {
            throw overflow("a block of " + count + " of " + type + " at byte " + displacement, e);
        }
        return this;
    }

    /**
     * Appends the blocks of an indexed type to an empty builder in one step. It returns false, and appends nothing, unless the blocks are many,
     * short and irregular. {@link IndexedLayouts#of} describes the arguments.
     */
    public boolean tryAddIndexed(
            long @Nullable [] lengths, long length, long[] displacements, long unit, TypeMap type) {
        boolean isOneBlock =
                type.isContiguous() && type.size() > 0 && type.lowerBound() == 0 && type.elementLayout == type.layout;
        Layout list = isOneBlock ? IndexedLayouts.of(lengths, length, displacements, unit, type.size()) : null;
        if (list == null) {
            return false;
        }
        addBounds(list.low, list.high - type.size(), type.bounds);
        layout.add(0, 1, list.size, list);
        signature.add(type.signature, list.size);
        elements = type.elements(list.size / type.size());
        return true;
    }

    /**
     * Appends a member of a struct. A member without data decides the element type only as long as no member has data.
     */
    private void addMember(TypeMap type, boolean hasData) {
        depth = Math.max(depth, checkDepth(name, type.depth + 1));
        if (elements == 0 && (hasData || (elementType == null && !mixed))) {
            elementType = type.elementType();
            mixed = hasData && elementType == null;
        } else if ((hasData || elements == 0) && elementType != type.elementType()) {
            elementType = null;
            mixed = true;
        }
    }

    private void addBounds(long first, long last, Bounds bounds) {
        alignment = Math.max(alignment, bounds.alignment());
        if (bounds.sticky() && !sticky) {
            sticky = true;
            lower = Long.MAX_VALUE;
            upper = Long.MIN_VALUE;
        }
        if (bounds.sticky() == sticky) {
            lower = Math.min(lower, Math.addExact(Math.min(first, last), bounds.lower()));
            upper = Math.max(upper, Math.addExact(Math.max(first, last), bounds.upper()));
        }
    }

    private void addData(long displacement, long count, long stride, TypeMap type) {
        if (elementLayout == null && type.elementLayout != type.layout) {
            elementLayout = layout.copy();
        }
        layout.add(displacement, count, stride, type.layout);
        if (elementLayout != null) {
            elementLayout.add(displacement, count, stride, type.elementLayout);
        }
        // Neither of these values can exceed the size, which the layout has checked.
        signature.add(type.signature, count * type.size());
        elements += type.elements(count);
    }

    /** Finishes a type whose bounds follow from its blocks. */
    public TypeMap build() {
        if (elements == 0 && !sticky) {
            return new TypeMap(this, Bounds.EMPTY, false);
        }
        try {
            long extent = Math.subtractExact(upper, lower);
            long padding = struct && !sticky ? Math.floorMod(-extent, alignment) : 0;
            return build(lower, Math.addExact(extent, padding), sticky);
        } catch (ArithmeticException e) {
            throw overflow("the extent from " + lower + " to " + upper, e);
        }
    }

    private TypeMap build(long lowerBound, long extent, boolean resized) {
        try {
            long upperBound = Math.addExact(lowerBound, extent);
            return new TypeMap(this, new Bounds(lowerBound, upperBound - lowerBound, alignment, resized), false);
        } catch (ArithmeticException e) {
            throw overflow("lower bound " + lowerBound + " plus extent " + extent, e);
        }
    }

    /** Finishes a type with sticky bounds, as {@code MPI_Type_create_resized} does. */
    public TypeMap buildResized(long lowerBound, long extent) {
        return build(lowerBound, extent, true);
    }

    /** Finishes a type that has a size and alignment of its own, as a C type does. */
    public TypeMap buildSized(long extent, long byteAlignment) {
        alignment = byteAlignment;
        return build(0, extent, false);
    }

    private OrielException overflow(String what, ArithmeticException cause) {
        return new OrielException(ErrorClass.TYPE, name + ": " + what + " overflows 64 bits", cause);
    }

    String name() {
        return name;
    }

    int depth() {
        return depth;
    }

    @Nullable
    PredefinedType elementType() {
        return elementType;
    }

    long elements() {
        return elements;
    }

    Layout layout() {
        return layout.build();
    }

    Layout elementLayout(Layout ifWithoutHoles) {
        return elementLayout == null ? ifWithoutHoles : elementLayout.build();
    }

    Signature signature() {
        return signature.build();
    }
}
