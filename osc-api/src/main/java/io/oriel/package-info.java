/** MPI-3 one-sided communication. {@link io.oriel.Window} is the class to start with. */
@NullMarked
package io.oriel;

import org.jspecify.annotations.NullMarked;
