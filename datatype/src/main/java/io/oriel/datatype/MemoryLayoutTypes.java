package io.oriel.datatype;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeBuilder;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.AddressLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.PaddingLayout;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.UnionLayout;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.IdentityHashMap;

/** Translates a {@link MemoryLayout} to a datatype. */
final class MemoryLayoutTypes {
    private static final String NAME = "layout";

    /**
     * Remembers the translated layouts. Without this, a layout that is reused at many levels would take exponential
     * time.
     */
    private final IdentityHashMap<MemoryLayout, TypeMap> translated = new IdentityHashMap<>();

    private MemoryLayoutTypes() {}

    static TypeMap of(MemoryLayout layout) {
        return new MemoryLayoutTypes().translate(ConstructorChecks.present("of", "layout", layout), 0);
    }

    private TypeMap translate(MemoryLayout layout, int depth) {
        TypeBuilder.checkDepth(NAME, depth);
        TypeMap type = translated.get(layout);
        if (type == null) {
            type = switch (layout) {
                case ValueLayout value -> TypeMap.of(basic(value));
                case PaddingLayout _ -> finish(TypeBuilder.struct(), layout);
                case SequenceLayout sequence -> sequence(sequence, depth);
                case StructLayout struct -> struct(struct, depth);
                case UnionLayout _ -> throw refuse(layout, "is a union, whose bytes have no one type: pass one member");
            };
            translated.put(layout, type);
        }
        return type;
    }

    private TypeMap sequence(SequenceLayout sequence, int depth) {
        TypeMap element = translate(sequence.elementLayout(), depth + 1);
        return finish(TypeBuilder.around(NAME, element).add(0, sequence.elementCount(), element), sequence);
    }

    private TypeMap struct(StructLayout struct, int depth) {
        TypeBuilder builder = TypeBuilder.struct();
        long offset = 0;
        for (MemoryLayout member : struct.memberLayouts()) {
            if (!(member instanceof PaddingLayout)) {
                builder.add(offset, 1, translate(member, depth + 1));
            }
            offset += member.byteSize();
        }
        return finish(builder, struct);
    }

    private static TypeMap finish(TypeBuilder builder, MemoryLayout layout) {
        return builder.buildSized(layout.byteSize(), layout.byteAlignment());
    }

    private static PredefinedType basic(ValueLayout value) {
        if (value.order() != ByteOrder.nativeOrder() && value.byteSize() > 1) {
            throw refuse(
                    value, "is " + value.order() + ", but data is used in native order, " + ByteOrder.nativeOrder());
        }
        return switch (value) {
            case ValueLayout.OfByte _ -> PredefinedType.BYTE;
            case ValueLayout.OfBoolean _ -> PredefinedType.BOOLEAN;
            case ValueLayout.OfShort _ -> PredefinedType.SHORT;
            case ValueLayout.OfChar _ -> PredefinedType.UINT16;
            case ValueLayout.OfInt _ -> PredefinedType.INT;
            case ValueLayout.OfLong _ -> PredefinedType.LONG;
            case ValueLayout.OfFloat _ -> PredefinedType.FLOAT;
            case ValueLayout.OfDouble _ -> PredefinedType.DOUBLE;
            case AddressLayout _ -> PredefinedType.UINT64;
        };
    }

    private static OrielException refuse(MemoryLayout layout, String reason) {
        String which = layout.name().map(name -> "layout '" + name + "'").orElse("a layout");
        return new OrielException(ErrorClass.TYPE, which + " of " + layout.byteSize() + " bytes " + reason);
    }
}
