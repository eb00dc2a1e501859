package io.oriel.datatype.layout;

/**
 * Where a type is said to begin and end, which decides how its elements are spaced.
 *
 * @param alignment the multiple that a struct around the type rounds its extent up to
 * @param sticky whether the bounds were set by resizing, and so override those of a struct's other members
 */
record Bounds(long lower, long extent, long alignment, boolean sticky) {
    static final Bounds EMPTY = new Bounds(0, 0, 1, false);

    long upper() {
        return lower + extent;
    }
}
