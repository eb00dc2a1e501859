package io.oriel.datatype;

import io.oriel.datatype.layout.TypeBuilder;
import io.oriel.datatype.layout.TypeMap;

/**
 * The datatype constructors that take a list of blocks. A {@code unit} is the number of bytes in one step of a stride
 * or displacement.
 */
final class IndexedTypes {
    private IndexedTypes() {}

    static TypeMap contiguous(long count, TypeMap type) {
        ConstructorChecks.count("contiguous", "count", count);
        return TypeBuilder.around("contiguous", type).add(0, count, type).build();
    }

    static TypeMap vector(String name, long count, long blockLength, long stride, long unit, TypeMap type) {
        ConstructorChecks.count(name, "count", count);
        ConstructorChecks.count(name, "block length", blockLength);
        TypeMap block = TypeBuilder.around(name, type)
                .add(0, count == 0 ? 0 : blockLength, type)
                .build();
        long strideBytes = count > 1 ? ConstructorChecks.bytes(name, stride, unit) : 0;
        return TypeBuilder.around(name, type).add(0, count, strideBytes, block).build();
    }

    static TypeMap indexed(String name, long[] blockLengths, long[] displacements, long unit, TypeMap type) {
        TypeBuilder builder = TypeBuilder.around(name, type);
        int blocks = blocks(name, blockLengths, displacements);
        if (builder.tryAddIndexed(blockLengths, 0, displacements, unit, type)) {
            return builder.build();
        }
        for (int i = 0; i < blocks; i++) {
            long length = ConstructorChecks.blockLength(name, blockLengths, i);
            builder.add(ConstructorChecks.bytes(name, displacements[i], unit), length, type);
        }
        return builder.build();
    }

    static TypeMap indexed(String name, long blockLength, long[] displacements, long unit, TypeMap type) {
        ConstructorChecks.count(name, "block length", blockLength);
        TypeBuilder builder = TypeBuilder.around(name, type);
        if (builder.tryAddIndexed(
                null, blockLength, ConstructorChecks.present(name, "displacements", displacements), unit, type)) {
            return builder.build();
        }
        for (long displacement : displacements) {
            builder.add(ConstructorChecks.bytes(name, displacement, unit), blockLength, type);
        }
        return builder.build();
    }

    static TypeMap struct(long[] blockLengths, long[] displacements, Datatype[] types) {
        String name = "struct";
        int blocks = blocks(name, blockLengths, displacements);
        ConstructorChecks.sameLength(
                name, "types", ConstructorChecks.present(name, "types", types).length, "blockLengths", blocks);
        TypeBuilder builder = TypeBuilder.struct();
        for (int i = 0; i < blocks; i++) {
            builder.add(displacements[i], ConstructorChecks.blockLength(name, blockLengths, i), TypeMap.of(types[i]));
        }
        return builder.build();
    }

    static TypeMap resized(TypeMap type, long lowerBound, long extent) {
        return TypeBuilder.like("resized", type).buildResized(lowerBound, extent);
    }

    private static int blocks(String name, long[] blockLengths, long[] displacements) {
        int blocks = ConstructorChecks.present(name, "blockLengths", blockLengths).length;
        int places = ConstructorChecks.present(name, "displacements", displacements).length;
        ConstructorChecks.sameLength(name, "displacements", places, "blockLengths", blocks);
        return blocks;
    }
}
