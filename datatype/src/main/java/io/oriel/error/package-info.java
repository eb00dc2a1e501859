/** The one exception that Oriel throws, and its MPI error classes. */
@NullMarked
package io.oriel.error;

import org.jspecify.annotations.NullMarked;
