package io.oriel.datatype;

import io.oriel.datatype.layout.TypeBuilder;
import io.oriel.datatype.layout.TypeMap;

/** The constructors that list blocks. A {@code unit} is the bytes in one step of a stride or displacement. */
final class BlockTypes {
    private BlockTypes() {}

    static TypeMap contiguous(long count, TypeMap type) {
        Arguments.count("contiguous", "count", count);
        return TypeBuilder.around("contiguous", type).add(0, count, type).build();
    }

    static TypeMap vector(String name, long count, long blockLength, long stride, long unit, TypeMap type) {
        Arguments.count(name, "count", count);
        Arguments.count(name, "block length", blockLength);
        TypeMap block = TypeBuilder.around(name, type)
                .add(0, count == 0 ? 0 : blockLength, type)
                .build();
        long strideBytes = count > 1 ? Arguments.bytes(name, stride, unit) : 0;
        return TypeBuilder.around(name, type).add(0, count, strideBytes, block).build();
    }

    static TypeMap indexed(String name, long[] blockLengths, long[] displacements, long unit, TypeMap type) {
        TypeBuilder builder = TypeBuilder.around(name, type);
        for (int i = 0, blocks = blocks(name, blockLengths, displacements); i < blocks; i++) {
            long length = Arguments.blockLength(name, blockLengths, i);
            builder.add(Arguments.bytes(name, displacements[i], unit), length, type);
        }
        return builder.build();
    }

    static TypeMap indexed(String name, long blockLength, long[] displacements, long unit, TypeMap type) {
        Arguments.count(name, "block length", blockLength);
        TypeBuilder builder = TypeBuilder.around(name, type);
        for (long displacement : Arguments.present(name, "displacements", displacements)) {
            builder.add(Arguments.bytes(name, displacement, unit), blockLength, type);
        }
        return builder.build();
    }

    static TypeMap struct(long[] blockLengths, long[] displacements, Datatype[] types) {
        String name = "struct";
        int blocks = blocks(name, blockLengths, displacements);
        Arguments.sameLength(name, "types", Arguments.present(name, "types", types).length, "blockLengths", blocks);
        TypeBuilder builder = TypeBuilder.struct();
        for (int i = 0; i < blocks; i++) {
            builder.add(displacements[i], Arguments.blockLength(name, blockLengths, i), TypeMap.of(types[i]));
        }
        return builder.build();
    }

    static TypeMap resized(TypeMap type, long lowerBound, long extent) {
        return TypeBuilder.like("resized", type).buildResized(lowerBound, extent);
    }

    private static int blocks(String name, long[] blockLengths, long[] displacements) {
        int blocks = Arguments.present(name, "blockLengths", blockLengths).length;
        int places = Arguments.present(name, "displacements", displacements).length;
        Arguments.sameLength(name, "displacements", places, "blockLengths", blocks);
        return blocks;
    }
}
