/**
 * The interfaces for another MPI that hosts Oriel's windows. That MPI implements {@link io.oriel.spi.Host} and starts
 * an {@link io.oriel.spi.Engine}. A program that only uses windows does not need this package.
 */
@NullMarked
package io.oriel.spi;

import org.jspecify.annotations.NullMarked;
