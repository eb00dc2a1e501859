package io.oriel.metrics.label;

import java.util.Locale;

/** The labels that meters and reports use. */
public final class Labels {
    /** The number of different window names that get their own label. */
    public static final int MAX_NAMES = 64;

    /** The label of the windows without a name. */
    public static final String UNNAMED = "(unnamed)";

    /** The label of the windows whose names are beyond the limit. */
    public static final String OTHER = "(other)";

    private static final int MAX_CHARACTERS = 128;
    private static final int REPLACEMENT = 0xFFFD;

    private Labels() {}

    /** Returns a window's name as text of bounded length that is safe for any encoder and any terminal. */
    public static String ofName(String name) {
        if (name.isBlank()) {
            return UNNAMED;
        }
        int[] characters = name.codePoints()
                .limit(MAX_CHARACTERS + 1)
                .map(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE ? REPLACEMENT : c)
                .toArray();
        return characters.length > MAX_CHARACTERS
                ? new String(characters, 0, MAX_CHARACTERS - 1) + '…'
                : new String(characters, 0, characters.length);
    }

    /** Tells whether a label counts towards {@link #MAX_NAMES}. */
    public static boolean isName(String label) {
        return !label.equals(UNNAMED) && !label.equals(OTHER);
    }

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
