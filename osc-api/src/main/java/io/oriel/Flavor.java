package io.oriel;

/** How a window got its memory. */
public enum Flavor {
    /** The program passed the memory to {@link Window#create}. */
    CREATE,
    /** Oriel allocated the memory in {@link Window#allocate}. */
    ALLOCATE,
    /** The window was made by {@link Window#createDynamic}, and gets its memory from {@link Window#attach}. */
    DYNAMIC,
    /** Oriel allocated the memory in {@link Window#allocateShared}, and every rank can load from it and store to it. */
    SHARED
}
