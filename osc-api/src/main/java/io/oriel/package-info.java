/** MPI-3 one-sided communication. Start at {@link io.oriel.Window}. */
@NullMarked
package io.oriel;

import org.jspecify.annotations.NullMarked;
