/**
 * For another MPI that hosts Oriel's windows: the {@link io.oriel.spi.Host} that it implements, and the
 * {@link io.oriel.spi.Engine} that it starts. Programs that only use windows need none of it.
 */
@NullMarked
package io.oriel.spi;

import org.jspecify.annotations.NullMarked;
