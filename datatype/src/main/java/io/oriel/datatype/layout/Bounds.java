package io.oriel.datatype.layout;

/**
 * The lower and upper bound of a type, which decide how far apart its elements are.
 *
 * @param alignment the multiple to which a struct that contains the type rounds its extent up
 * @param sticky whether the bounds were set by resizing, and therefore override those of a struct's other members
 */
record Bounds(long lower, long extent, long alignment, boolean sticky) {
    static final Bounds EMPTY = new Bounds(0, 0, 1, false);

    long upper() {
        return lower + extent;
    }
}
