package io.oriel;

/** How a window got its memory. */
public enum Flavor {
    /** From the program, by {@link Window#create}. */
    CREATE,
    /** From Oriel, by {@link Window#allocate}. */
    ALLOCATE,
    /** By {@link Window#attach}, after {@link Window#createDynamic}. */
    DYNAMIC,
    /** From Oriel, for every rank to load and store, by {@link Window#allocateShared}. */
    SHARED
}
