package io.oriel.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One row of the sweep. The plain case moves contiguous doubles from native memory, on an allocated window, and flushes. Each other case differs
 * from it in the ways that it lists.
 */
record SweepCase(int bytes, List<Variation> variations) {
    /** The C version knows these by their names in lower case. */
    enum Variation {
        BYTES,
        SHORTS,
        INTS,
        FLOATS,
        LONGS,
        /** The origin's buffer is a Java array. */
        ARRAY,
        /** The window is created over memory from the library's allocator. */
        CREATED,
        /** The window is created over the program's own memory. */
        OWN_MEMORY,
        DYNAMIC,
        /** The type takes every other element. */
        ORIGIN_VECTOR,
        TARGET_VECTOR,
        /** The type takes one of each four elements, at irregular distances. */
        ORIGIN_INDEXED,
        TARGET_INDEXED,
        /** Both sides are arrays of a struct with two blocks, of one element and of three. */
        STRUCTS,
        LOCK,
        FENCE,
        PSCW,
        /** Every rank works on the next one, as it always does with a fence and with PSCW. */
        ALL_RANKS;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    private static final int WORD = 8;
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    static List<SweepCase> all() {
        List<SweepCase> cases = new ArrayList<>(List.of(of(1, Variation.BYTES)));
        for (int bytes : new int[] {WORD, 64, 512, 4 * KIB, 64 * KIB, MIB, 64 * MIB}) {
            cases.add(of(bytes));
        }
        for (int bytes : new int[] {WORD, 64 * KIB}) {
            for (Variation variation : Variation.values()) {
                boolean isDerived = variation.compareTo(Variation.ORIGIN_VECTOR) >= 0
                        && variation.compareTo(Variation.STRUCTS) <= 0;
                if (bytes > WORD || !isDerived) {
                    cases.add(of(bytes, variation));
                }
            }
        }
        cases.add(of(512, Variation.ARRAY));
        cases.add(of(64 * MIB, Variation.ARRAY));
        cases.add(of(64 * KIB, Variation.ORIGIN_VECTOR, Variation.TARGET_VECTOR));
        cases.add(of(64 * KIB, Variation.ARRAY, Variation.TARGET_INDEXED));
        cases.add(of(64 * KIB, Variation.OWN_MEMORY, Variation.TARGET_VECTOR));
        cases.add(of(2 * MIB, Variation.FENCE, Variation.TARGET_VECTOR));
        cases.add(of(2 * MIB, Variation.FENCE, Variation.TARGET_INDEXED));
        return cases;
    }

    private static SweepCase of(int bytes, Variation... variations) {
        return new SweepCase(bytes, List.of(variations));
    }

    boolean has(Variation variation) {
        return variations.contains(variation);
    }

    /** Returns the row's label, from which the C version reads the case. */
    @Override
    public String toString() {
        String size = bytes >= MIB ? bytes / MIB + " MiB" : bytes >= KIB ? bytes / KIB + " KiB" : bytes + " B";
        return Stream.concat(Stream.of(size), variations.stream().map(Variation::toString))
                .collect(Collectors.joining(" "));
    }
}
