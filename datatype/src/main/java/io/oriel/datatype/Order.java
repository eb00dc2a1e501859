package io.oriel.datatype;

/** How the elements of a multi-dimensional array follow each other in memory. */
public enum Order {
    /** Row-major: the last index varies fastest. */
    C,
    /** Column-major: the first index varies fastest. */
    FORTRAN
}
